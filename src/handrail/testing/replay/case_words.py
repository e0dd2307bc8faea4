"""A case file's words as its recordings have them, with the passwords numbered through each case."""

import re
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from handrail.testing.replay.placeholders import changed
from handrail.testing.replay.recordings import RecordedCase, RecordedStep, line_of
from handrail.testing.secrets.vault import REFERENCE, TYPED, Vault

Key = tuple[str, str]
Recorded = TypeVar("Recorded", RecordedCase, RecordedStep)

EXTRACTED = re.compile(r"\$\{secret:\d+\}")
_TYPED = re.compile(rf"\$\{{secret:{TYPED}\d+\}}")
_PROSE = ("name", "approach", "action", "quote", "subject", "expected", "source", "signIn")


class CaseWords:
    def __init__(self, texts: Mapping[int, str], background: str, vault: Vault) -> None:
        """`texts` are by the cases' numbers in the batch."""
        self.texts, self.background, self._vault = texts, background, vault

    def key(self, number: int) -> Key:
        names = self._secret_names(number)
        case, background = (_rename(self._vault.hide(text), names) for text in (self.texts[number], self.background))
        return case, background

    def numbers(self) -> dict[Key, int]:
        return {self.key(number): number for number in self.texts}

    def for_the_file(self, recording: RecordedCase, number: int) -> RecordedCase:
        stored = _renamed(recording, self._secret_names(number), self._vault)
        stored.case, stored.background = self.key(number)
        stored.steps = [
            self.sign_in_for_the_file(step, number) if step.sign_in else renamed
            for step, renamed in zip(recording.steps, stored.steps, strict=True)
        ]
        return stored

    def sign_in_for_the_file(self, step: RecordedStep, number: int) -> RecordedStep:
        used = {name for form in (EXTRACTED, _TYPED) for name in form.findall(line_of(step.moves))}
        holder = next((other for other in (number, *self.texts) if used <= self._secret_names(other).keys()), number)
        stored = _renamed(step, self._secret_names(holder), self._vault)
        stored.account_from = self.key(holder)[0] if holder != number else ""
        return stored

    def for_the_run(self, stored: RecordedCase, number: int, numbers: Mapping[Key, int]) -> RecordedCase | None:
        """None if the case that held the password of its sign-in has changed."""
        recording = _renamed(stored, self._run_names(number))
        for position, step in enumerate(stored.steps):
            if step.account_from:
                if not (holder := numbers.get((step.account_from, stored.background))):
                    return None
                recording.steps[position] = _renamed(step, self._run_names(holder))
        return recording

    def recall_passwords(self, stored: Collection[Key]) -> None:
        """A recording shows where in its case an unmarked password stands, and so the case gives its value."""
        keys = set(self.numbers())
        unrecorded = ["\0".join(key) for key in keys.difference(stored)]
        for words in ("\0".join(key) for key in stored if key not in keys):
            if len(parts := _TYPED.split(words)) > 1:
                alike = (text for text in unrecorded if text.startswith(parts[0]) and text.endswith(parts[-1]))
                for found in filter(None, (re.fullmatch("([!-~]+)".join(map(re.escape, parts)), t) for t in alike)):
                    for password in (value for value in found.groups() if "${" not in value):
                        self._vault.add_typed(password)

    def _secret_names(self, number: int) -> dict[str, str]:
        """Passwords that are written out are numbered through the batch, but in a recording only through its case."""
        words = f"{self.background}\n{self.texts[number]}"
        return {
            name: f"${{secret:{prefix}{place}}}"
            for prefix, names in (("", EXTRACTED.findall(words)), (TYPED, _TYPED.findall(self._vault.hide(words))))
            for place, name in enumerate(dict.fromkeys(names), 1)
        }

    def _run_names(self, number: int) -> dict[str, str]:
        return {theirs: ours for ours, theirs in self._secret_names(number).items()}


def _rename(text: str, names: Mapping[str, str]) -> str:
    return REFERENCE.sub(lambda found: names.get(found[0], found[0]), text)


def _renamed(recorded: Recorded, names: Mapping[str, str], vault: Vault | None = None) -> Recorded:
    """With a `vault`, its prose is hidden too."""

    def change(key: str, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return _rename(vault.hide(value) if vault and key in _PROSE else value, names)

    return recorded.model_validate(changed(recorded.stored(), change)) if names or vault else recorded
