"""Carrying out a plan with a browser and an HTTP client. It knows no model and no host."""
