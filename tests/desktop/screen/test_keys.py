import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.desktop.screen import ScreenError, parse_keys, typable
from handrail.desktop.screen.keys import KEYS, batches


@pytest.mark.parametrize(
    ("keys", "chord"),
    [
        ("enter", ("enter",)),
        ("RETURN", ("enter",)),
        ("Esc", ("escape",)),
        ("F3", ("f3",)),
        ("Page_Down", ("pagedown",)),
        ("KP_7", ("numpad7",)),
        ("shift+A", ("shift", "a")),
        ("Control + Shift + s", ("ctrl", "shift", "s")),
        ("win+d", ("super", "d")),
        ("ctrl+plus", ("ctrl", "+")),
        ("ctrl++", ("ctrl", "+")),
        ("+", ("+",)),
        ("KP_Enter", ("numpadenter",)),
        ("KP_Add", ("add",)),
        ("NumpadDivide", ("divide",)),
        ("KP_Page_Up", ("pageup",)),
        ("Control_L+question", ("ctrl", "?")),
        ("ShiftLeft+slash", ("shift", "/")),
        ("alt", ("alt",)),
        ("É", ("é",)),
    ],
)
def test_names(keys, chord):
    assert parse_keys(keys) == chord


@pytest.mark.parametrize(
    "keys", ["", "++", "ctrl+", "ctrl-c", "ctrl c", "hello", "f25", "a+b", "ctrl+control+a", "\x03"]
)
def test_anything_else_is_an_error(keys):
    with pytest.raises(ScreenError, match="nothing was sent") as caught:
        parse_keys(keys)
    assert caught.value.code == "invalid-argument"


@given(st.lists(st.sampled_from(["ctrl", "Shift", "f1", "plus"]) | st.text(max_size=2), max_size=4).map("+".join))
def test_whatever_parses_is_made_of_known_keys(keys):
    try:
        chord = parse_keys(keys)
    except ScreenError:
        return
    assert all(key in KEYS or (len(key) == 1 and key.isprintable()) for key in chord)


def test_line_ends_become_one_enter():
    assert typable("a\r\nb\rc\n\td") == "a\nb\nc\n\td"


@pytest.mark.parametrize("text", ["\x00", "a\x1b[A", "\x08", "\x7f", "\x85", "\ud83d"])
def test_control_characters_are_not_text(text):
    with pytest.raises(ScreenError, match="U\\+"):
        typable(text)


@given(st.lists(st.sampled_from(["a", "\n", "\t", "😀", "x" * 63])).map("".join))
def test_batches_are_short_lose_nothing_and_end_where_the_focus_may_move(text):
    assert "".join(batches(text)) == text
    assert all(len(batch) <= 64 and not {"\n", "\t"} & set(batch[:-1]) for batch in batches(text))
