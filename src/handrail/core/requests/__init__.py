"""Requests: how the gate puts a call to the person, wherever they are, and what their answer then covers."""
