"""Requests in the host's web page."""
