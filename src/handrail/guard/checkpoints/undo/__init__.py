"""Planning an undo, showing it and carrying it out."""
