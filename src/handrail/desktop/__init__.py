"""Screen, mouse, keyboard and files within a person's grant."""
