"""How part of a name or a text is matched."""

import re

ATTRIBUTE = "(node, name) => name === 'type' && node.matches('input') ? node.type : node.getAttribute(name)"
"""A script for an attribute's value. A text box may have its type spelt as empty, or not at all."""
TEXTS = "all => all.flatMap(node => node.options ? [...node.options].map(it => it.label) : node.innerText ?? '')"
"""A script for the texts of a list's items, which for a select are its options."""


def as_a_part(text: str) -> re.Pattern[str]:
    """A part begins where a word does, so that "Edit" is not found in "Credit"."""

    def in_either_case(character: str) -> str:
        if "\u4e00" <= character <= "\u9fff":  # Component libraries write a button's 确定 as 确 定.
            return f"{character} ?"
        forms = sorted({form for form in (character, character.lower(), character.upper()) if len(form) == 1})
        return f"[{''.join(forms)}]" if forms[1:] else re.escape(character).replace("/", r"\/")

    # The texts of neighbouring elements are run together, as in "WelcomeEdit", so a capital begins a word too.
    start = r"(?:(?<![a-zA-Z])|(?<=[a-z])(?=[A-Z]))" if text[0].isascii() and text[0].isalpha() else ""
    start = r"(?<!\d)" if text[0].isdigit() else start
    end = r"(?!\d)" if text[-1].isdigit() else ""
    return re.compile(start + r"\s+".join("".join(map(in_either_case, word)) for word in text.split()) + end)


def letters(text: str) -> str:
    """Without spaces, punctuation, icons and capitals."""
    return "".join(filter(str.isalnum, text)).casefold()
