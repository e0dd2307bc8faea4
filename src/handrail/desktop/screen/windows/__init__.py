"""The provider for Windows 10 and 11."""
