"""Plumbing that features share: files, paths, masking, settings, the clock and HTTP."""
