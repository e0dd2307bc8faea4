"""Recording the browser as MP4 files."""
