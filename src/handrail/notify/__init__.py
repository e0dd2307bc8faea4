"""Notices in Feishu or Lark, and answers from the phone."""
