"""A run in a conversation, and its two drivers: a model with its tools, or a replay."""
