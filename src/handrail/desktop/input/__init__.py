"""The tools that look at the screen and send input to it."""
