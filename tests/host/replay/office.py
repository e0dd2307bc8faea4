"""A site with accounts, whose sessions a test can end."""

import secrets
from urllib.parse import parse_qsl

from handrail.rehearsal.testing import act, claim, planned, read, step
from tests.site import Reply

PASSWORDS = {"ann": "Tea4two!x", "bob": "Rice4one!y"}
FORM = """<form method=post action=/in><input name=user aria-label=User>
<input type=password name=word aria-label=Password><button>Enter</button></form>"""


class Office:
    """Like many sites, it shows a visitor the home page too, with no redirect and no form."""

    def __init__(self, site):
        self.sessions, self.sign_ins, self.notes = {}, [], []
        self.form = FORM
        site.pages |= {
            "/login": lambda _: self.form,
            "POST /in": self._enter,
            "/": self._home,
            "POST /note": self._note,
        }

    def _user(self, asked):
        return self.sessions.get(asked.headers.get("cookie", "").removeprefix("sid="))

    def _enter(self, asked):
        form = dict(parse_qsl(asked.body))
        if PASSWORDS.get(form["user"]) != form["word"]:
            return f"<p>Wrong</p>{self.form}"
        self.sessions[token := f"s1{secrets.token_hex(12)}"] = form["user"]
        self.sign_ins.append(form["user"])
        return Reply("", 303, {"location": "/", "set-cookie": f"sid={token}; HttpOnly"})

    def _home(self, asked):
        common = f"<p>Tea</p><p>Rice</p><p>Milk</p><h2>{', '.join(self.notes)}</h2>"
        if user := self._user(asked):
            return f"{common}<h1>{user}</h1><form method=post action=/note><button>Note</button></form>"
        return f"{common}<h1>nobody</h1><a href=/login>Come in</a>"

    def _note(self, asked):
        self.notes.append(self._user(asked))
        return Reply("", 303, {"location": "/"})


def signs_in(role):
    return planned(f"Sign in as {role}") | {"signIn": role}


def signing_in(name, user, password):
    return step(
        name,
        act("navigate", url="/login"),
        act("type", {"role": "textbox", "name": "User"}, text=user),
        act("type", {"css": "[type=password]"}, text=password),
        act("click", {"text": "Enter"}),
    )


def heading(text):
    return claim(f'The heading is "{text}"', text, subject="the heading")


def reading(name="s1", tag="h1", *first):
    return step(name, *first, read(1, {"role": tag}))
