"""Nothing passes from one case to the next, whether its page is cleared or closed."""

import pytest

from handrail.rehearsal.testing import act, bind, capture, case, claim, planned, step
from handrail.testing.browser import chromium
from tests.site import Reply, Site
from tests.testing.replay.rig import Workspace

pytestmark = pytest.mark.heavy

STORING = """
document.cookie = 'a=1; max-age=999'; localStorage.a = sessionStorage.a = name = 'left'
await new Promise((go) => (indexedDB.open('a').onsuccess = go))
await (await caches.open('a')).put('/a', new Response('left'))
await (await navigator.storage.getDirectory()).getFileHandle('a', { create: true })
"""
FINDING = """
const found = {
  cookie: document.cookie, local: localStorage.length, session: sessionStorage.length, name,
  database: (await indexedDB.databases()).length, cacheStorage: (await caches.keys()).length,
  file: !(await (await navigator.storage.getDirectory()).keys().next()).done,
  worker: (await navigator.serviceWorker.getRegistrations()).length,
}
"""
LEAVING = {
    "storage": f"""{STORING}
        await fetch('/cached'); history.pushState(0, '', '#a'); history.pushState(0, '', '#b')
        onpagehide = () => {{ localStorage.late = 1; navigator.sendBeacon('/late') }}""",
    "permission": "await Notification.requestPermission()",
    "service worker": "await navigator.serviceWorker.register('/worker.js'); await navigator.serviceWorker.ready",
    "frame": "await new Promise((go) => { onmessage = go; document.body.innerHTML += '<iframe src=OTHER/store>' })",
    "tab": "const tab = open('/tab'); await new Promise((go) => (tab.onload = go))",
    "HTTP password": """const request = new XMLHttpRequest(); request.open('GET', '/private', true, 'ann', 'word')
        await new Promise((go) => { request.onloadend = go; request.send() })""",
}
LOOKING = f"""{FINDING}
    new BroadcastChannel('tabs').postMessage(1)
    found.history = history.length > 2
    const states = await Promise.all(
      ['notifications', 'geolocation'].map((name) => navigator.permissions.query({{ name }})),
    )
    found.permission = states.some(({{ state }}) => state !== 'prompt')
    found.password = (await (await fetch('/who')).json()).password
    found.cache = (await (await fetch('/cached')).json()).page !== (await (await fetch('/page')).json()).page
    found.frame = await new Promise((go) => {{
      onmessage = ({{ data }}) => go(data); document.body.innerHTML += '<iframe src=OTHER/find></iframe>'
    }})
    said = Object.keys(found).filter((key) => found[key]).join() || 'clean'
"""


def page(script, other=""):
    return f"""<body><script type=module>
        let said = 'clean'
        try {{ {script.replace("OTHER", other)} }} catch (error) {{ said = error }}
        if (self === top) document.body.insertAdjacentHTML('afterbegin', `<h1>${{said}}</h1>`)</script>"""


def test_no_case_finds_what_another_has_left(tmp_path, site, monkeypatch):
    cleared, clear, clean = [], chromium.clear, claim('The heading is "clean"', "clean")

    async def noting(*window):
        cleared.append(await clear(*window))
        return cleared[-1]

    def count(path):
        return sum(asked.path == path for asked in site.received)

    monkeypatch.setattr(chromium, "clear", noting)
    with Site() as other:
        origin = other.origin
        other.pages["/store"] = page(f"{STORING}; parent.postMessage(1, '*')")
        other.pages["/find"] = page(f"{FINDING}; parent.postMessage(Object.values(found).some(Boolean), '*')")
        site.pages |= {
            "/look": page(LOOKING, origin),
            "/cached": lambda _: Reply({"page": count("/look")}, 200, {"cache-control": "max-age=999"}),
            "/page": lambda _: {"page": count("/look")},
            "/tab": page("new BroadcastChannel('tabs').onmessage = () => fetch('/left')"),
            "/late": Reply("", 200, {"set-cookie": "late=1"}),
            "/worker.js": Reply("", 200, {"content-type": "text/javascript"}),
            "/who": lambda asked: {"password": asked.headers.get("authorization")},
            "/private": lambda asked: (
                {} if "authorization" in asked.headers else Reply("", 401, {"www-authenticate": "Basic"})
            ),
        }
        site.pages |= {f"/{number}": page(script, origin) for number, script in enumerate(LEAVING.values())}
        paths = [path for number in range(len(LEAVING)) for path in (f"/{number}", "/look")]
        cases = [f"Case {n}: open {site.origin}{path}, which frames {origin}. {clean}." for n, path in enumerate(paths)]
        heading = {"role": "h1"}
        Workspace(tmp_path, "\n".join(cases)).record(
            [case(f"c{number}", planned("Open", clean)) for number in range(1, len(cases) + 1)],
            *(
                step(
                    "s1",
                    act("navigate", url=path),
                    act("hover", heading),
                    bind(1, "it"),
                    capture("it", "text", heading),
                )
                for path in paths
            ),
        )
    assert (count("/left"), count("/late")) == (0, 0)
    assert cleared[::2] == [True] + [False] * (len(LEAVING) - 1)
