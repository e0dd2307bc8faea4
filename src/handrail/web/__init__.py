"""Serves the features' views and files behind the host's login."""
