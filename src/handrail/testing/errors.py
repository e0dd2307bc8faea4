"""How the engine says no to whoever drives it. These messages are for a model, so they are in English."""

from handrail.core.errors import UserError


class Refused(ValueError):
    """The call broke a rule, and changed nothing."""


class Unsound(Refused):
    """What is to be read could never fail its check."""


class Stale(Refused):
    """An inferred check's evidence was there before the action."""


class Failed(Exception):
    """An operation or a capture went wrong. It may be corrected and tried again."""


class Missed(Failed):
    """A target did not find its one element, so nothing was sent."""

    target: object = None


class ScopeMissed(Missed):
    """It is the element to search in that was not found."""


class Unsettled(Failed):
    """An operation was sent, and what became of it is not known."""


class Unusable(Exception):
    """The machine lacks something that the step needs."""


class Broken(UserError):
    """A run ended with no results."""


class Unrecordable(UserError):
    """Why an instance that passed leaves no recording."""
