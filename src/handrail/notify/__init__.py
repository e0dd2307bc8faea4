"""Notices in Feishu or Lark when an agent stops or needs a person, and answers from their cards."""

from handrail.core.places import STORES

STORE = STORES["notify"]
