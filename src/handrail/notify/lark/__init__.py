"""Feishu's and Lark's API, cards and long connection."""
