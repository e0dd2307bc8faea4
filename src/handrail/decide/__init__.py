"""Decision mode: code where it is clear, a small model where it is not."""
