import pytest
from hypothesis import given
from hypothesis import strategies as st

from handrail.testing.replay.placeholders import Generaliser, filled


def request(**fields):
    return {"output": "r", "kind": "http", "why": "Ask", "request": fields}


def typing(text):
    return {"action": "type", "description": "Type", "target": {"role": "textbox", "name": "Find"}, "text": text}


@pytest.mark.parametrize(
    ("task", "row", "move", "general", "unsure"),
    [
        ("Find ${q}", {"q": "tea"}, typing("tea"), typing("${q}"), ""),
        ("Find ${q}", {"q": "tea"}, typing("steam"), typing("steam"), ""),
        ("Find ${q}", {"q": "tea", "unused": "Find"}, typing("green tea"), typing("green ${q}"), ""),
        ("找${词}", {"词": "绿茶"}, typing("绿茶叶"), typing("${词}叶"), ""),
        ("Find ${a} or ${b}", {"a": "x", "b": "x"}, typing("x"), typing("x"), "a b"),
        ("Find 5, not ${n}", {"n": "5"}, typing("5"), typing("5"), "n"),
        ("Find ${q}", {"q": "a b"}, request(url="/?q=a+b"), request(url="/?q=${q|url}"), ""),
        ("Find ${q}", {"q": "tea"}, request(url="/?q=tea"), request(url="/?q=${q|url}"), ""),
        ("GET /?q=${q}", {"q": "tea"}, request(url="/?q=tea"), request(url="/?q=${q}"), ""),
        ("GET ${path}", {"path": "/a/b"}, request(url="/a/b"), request(url="${path}"), ""),
        (
            "GET /v1?limit=1&page=${p}",
            {"p": "1"},
            request(url="/v1?limit=1&page=1"),
            request(url="/v1?limit=1&page=${p}"),
            "",
        ),
        ("Get page ${p}", {"p": "1"}, request(url="/?limit=1&page=1"), request(url="/?limit=1&page=1"), "p"),
        ("Buy ${n}", {"n": "3"}, request(json_body={"n": 3}), request(json_body={"n": "${n|json}"}), ""),
        ("Buy ${n}", {"n": "3"}, request(json_body={"n": "3"}), request(json_body={"n": "${n}"}), ""),
        ("Buy ${n}", {"n": "1"}, request(json_body={"n": 1, "v": 1}), request(json_body={"n": 1, "v": 1}), "n"),
        ("Say ${t}", {"t": 'a"b'}, request(body='{"t":"a\\"b"}'), request(body='{"t":"${t|escaped}"}'), ""),
        ("Use ${pw}", {"pw": "${secret:3}"}, typing("${secret:3}"), typing("${pw}"), ""),
        ("Find ${q}", {"q": "id"}, typing("${s1.r.body.id}"), typing("${s1.r.body.id}"), ""),
    ],
)
def test_what_becomes_a_placeholder(task, row, move, general, unsure):
    generaliser = Generaliser(task, row)
    assert (generaliser.move(move, task, []), generaliser.unsure) == (general, set(unsure.split()))


@pytest.mark.parametrize(
    ("check", "row", "expected", "general"),
    [
        ("The status is 200", {"n": "200"}, 200, 200),
        ("The status is ${n}", {"n": "200"}, 200, "${n|json}"),
        ('The text is "Hi ${n}"', {"n": "Ann"}, "Hi Ann", "Hi ${n}"),
        ("It is between ${n} and 9", {"n": "3"}, [3, 9], ["${n|json}", 9]),
        ('There is a "${n}" button', {"n": "Buy"}, True, True),
    ],
)
def test_evidence_follows_its_own_check(check, row, expected, general):
    move = {"check": 1, "actual": "it", "evidence": {"expected": expected}}
    assert Generaliser(f"${{n}} {check}", row).move(move, "Look", [check])["evidence"]["expected"] == general


@given(st.text('ab1 .&%"${}茶', max_size=5), st.text("ab1 .茶", max_size=5), st.text("ab1 .", max_size=3))
def test_filling_gives_back_what_was_done(first, other, around):
    row, move = {"x": first, "y": other}, typing(f"{around}{first}{around}{other}")
    assert filled(Generaliser("Type ${x} and ${y}", row).move(move, "Type", []), row) == move
