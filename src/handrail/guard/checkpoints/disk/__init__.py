"""Reading the disk: what is at a path, and what may have changed."""
