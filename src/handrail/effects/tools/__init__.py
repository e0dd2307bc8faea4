"""What a tool does, by its kind or else by its name and what it is given."""
