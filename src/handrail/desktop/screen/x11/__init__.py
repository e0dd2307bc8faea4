"""The provider for Linux with X11."""
