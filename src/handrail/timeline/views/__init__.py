"""The timeline in the host's web page."""
