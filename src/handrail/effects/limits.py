"""Bounds on the work of reading one call. Past any of them the call is reported as `Opaque` at once."""

from typing import Literal

MAX_SOURCE = 1_000_000
"""Characters in one command or script, and in any value computed from it."""

MAX_NESTING = 32
"""Shells, scripts, wrappers and function calls inside one another."""

MAX_STEPS = 50_000
"""Commands, loop rounds, words and glob matches, all counted together and weighed to cost about the same."""

MAX_ALTERNATIVES = 16
"""Values kept for something that depends on a branch. More make it unknown."""


class LimitExceeded(Exception):
    def __init__(self, limit: Literal["size", "nesting", "expansion"]) -> None:
        super().__init__(limit)
        self.limit = limit
