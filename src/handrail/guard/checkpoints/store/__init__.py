"""Where checkpoints are kept: one SQLite file for each workspace, within its caps."""
