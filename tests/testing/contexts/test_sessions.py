"""A session that a page keeps in its storage, and how a signed-in page is told from another."""

import pytest

from handrail.rehearsal.testing import act, bind, capture, case, planned, step
from handrail.testing.contexts.sessions import Look, Session, tokens_in
from tests.host.replay.office import heading, signs_in
from tests.site import Reply
from tests.testing.replay.rig import Workspace

APP = """<body><script type=module>
  const draw = async () => {
    const reply = await fetch('/me', { headers: { token: `${localStorage.token} ${sessionStorage.tab}` } })
    document.body.innerHTML = reply.ok ? '<h1>ann</h1>' : '<button>Enter</button>'
  }
  onclick = async () => {
    localStorage.token = (await (await fetch('/in', { method: 'POST' })).json()).token
    sessionStorage.tab = 'mine'
    draw()
  }
  draw()</script>"""


@pytest.mark.heavy
@pytest.mark.long
def test_a_token_in_storage_is_reused_until_it_is_refused(tmp_path, site):
    uses = []

    def me(asked):
        if is_known := asked.headers["token"] == f"token{len(uses)}abcdefghijk mine":
            uses[-1] += 1
        return Reply({}, 200 if is_known and uses[-1] <= 4 else 401)

    site.pages |= {"/": APP, "/me": me, "/in": lambda _: uses.append(0) or {"token": f"token{len(uses)}abcdefghijk"}}
    workspace = Workspace(
        tmp_path, f"As the admin at {site.origin}, look ${{n}}. {heading('ann')}.", "n\n1001\n"
    ).record(
        [case("c1", planned("Look ${n}", heading("ann")), setup=[signs_in("admin")])],
        step("p1", act("navigate", url="/"), act("click", {"text": "Enter"})),
        step("s1", act("navigate", url="/?n=1001"), bind(1, "it"), capture("it", "text", {"role": "h1"})),
    )
    uses.clear()
    workspace.write_rows("n\n1\n2\n3\n4\n")
    # A token lasts for four requests, which are those of two cases.
    assert (workspace.suite().run().passed, len(uses)) == (True, 2)


def look(*lines, place="/", refusals=()):
    return Look(place, list(lines), frozenset(lines), frozenset(refusals), asks_for_a_password=False)


def session(cookies=()):
    state = {"cookies": [{"value": value} for value in cookies], "origins": []}
    return Session("/", state, [], look("Tea", "ann2026example", "Leave", "Order 0"), look("Tea", "Come in"))


@pytest.mark.parametrize(
    ("seen", "holds"),
    [
        (look("Rice", "Leave"), True),
        (look("Tea", "Order 0", "Come in"), False),
        (look("Tea"), False),
        (look("Tea", "Leave", "Order 0", place="/login"), False),
        (look("Tea", "Leave", "Order 0", refusals=["/me"]), False),
    ],
)
def test_a_page_must_be_more_like_the_signed_in_one(seen, holds):
    assert session().holds_in(seen) == holds


def test_only_what_looks_like_a_token_is_hidden():
    stored = ["9f86d081884c7d65", "zh-CN", "ann2026example", "http://127.0.0.1:8080/api", "/orders/2026/list"]
    assert list(tokens_in(session(stored))) == stored[:1]
