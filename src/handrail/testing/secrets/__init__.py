"""Keeping passwords and tokens from the model, the disk and the reports."""
