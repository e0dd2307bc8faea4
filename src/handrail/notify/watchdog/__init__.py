"""Noticing from outside that the host has died."""
