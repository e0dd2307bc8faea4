"""From the outbox to Lark, through each kind of refusal."""

import asyncio
import json
import sqlite3
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from handrail.core.calls import Session
from handrail.core.language import Text
from handrail.notify.answers.prompts import Prompts
from handrail.notify.database import FILE, Database, unpacked
from handrail.notify.delivery import outbox as outbox_module
from handrail.notify.delivery.channels import Channels
from handrail.notify.delivery.outbox import Outbox
from handrail.notify.delivery.sender import LAST_ERROR, Sender
from handrail.notify.lark.api import signature
from handrail.notify.notices import About, Notice
from handrail.notify.settings import NotifySettings
from tests.lark import APP_SECRET, CHAT, HOOK, Refusal
from tests.loops import SleeplessLoop
from tests.waiting import TIMEOUT, eventually

ABOUT = About(Session("s1", "/work/shop", "s1"))
TOKENS = "/open-apis/auth/v3/tenant_access_token/internal"


class Delivery:
    def __init__(self, folder, lark, clock, runner):
        self.lark, self.run, self.loop = lark, runner.run, runner.get_loop()
        lark.clock = self.loop.time
        self.database = Database(folder, clock)
        self.outbox, self.channels = Outbox(self.database), Channels(NotifySettings(), {})
        self.configure()

    def configure(self, secrets=(), **settings):
        model = NotifySettings.model_validate({**self.lark.app_settings, "timeoutMs": TIMEOUT * 1000, **settings})
        self.channels.configure(model, self.lark.env | dict(secrets))

    def add(self, *texts, **options):
        for text in texts:
            notice = Notice("error", ABOUT, text, {"errorMessage": text})
            message = self.channels.renderer().message(notice, 0)
            self.run(self.outbox.add(notice, message, self.channels.lanes("/work/shop", "shop"), **options))

    def send(self, *texts):
        """Returns how many notices are in each state."""
        self.add(*texts)

        async def flush():
            (sender := Sender(self.database, self.channels)).finish()
            async with asyncio.timeout(TIMEOUT):
                await sender.run()

        self.run(flush())
        return self.run(self.outbox.counts())

    @property
    def error(self):
        return unpacked(self.run(self.database.fact(LAST_ERROR))[1]).en


@pytest.fixture
def delivery(tmp_path, lark, clock):
    with asyncio.Runner(loop_factory=SleeplessLoop) as runner:
        yield (delivery := Delivery(tmp_path, lark, clock, runner))
        runner.run(delivery.channels.http.aclose())
        runner.run(delivery.database.close())


def test_one_token_serves_until_it_is_about_to_expire(delivery, lark):
    assert delivery.send("a", "b") == {"sent": 2}
    assert lark.calls == [TOKENS, *["/open-apis/im/v1/messages"] * 2]
    lark.mishaps.append("expire")
    lark.token_seconds = 599
    assert delivery.send("c", "d") == {"sent": 4}
    assert lark.calls.count(TOKENS) == 3


def test_a_disk_that_fills_after_the_sending_does_not_send_it_again(delivery, lark, monkeypatch):
    async def full(*_, **__):
        raise sqlite3.OperationalError("database or disk is full")

    delivery.configure(appId="", webhookUrl=lark.webhook_url)
    delivery.add("once")
    (sender := Sender(delivery.database, delivery.channels)).finish()
    with monkeypatch.context() as patch, pytest.raises(sqlite3.OperationalError):  # noqa: PT012
        patch.setattr(Outbox, "finish", full)
        delivery.run(sender.run())
    delivery.run(sender.run())
    assert (len(lark.messages), delivery.run(delivery.outbox.counts())) == (1, {"sent": 1})


def test_it_waits_as_told_keeps_the_order_and_shows_nothing_twice(delivery, lark):
    lark.mishaps.extend(["lose-reply", None, Refusal(99991400, 429, {"x-ogw-ratelimit-reset": 30})])
    began = delivery.loop.time()
    assert delivery.send("first", "second", "third") == {"sent": 3}
    assert delivery.loop.time() - began >= 30
    assert lark.messages == [*lark.find("first"), *lark.find("second"), *lark.find("third")]
    assert len(lark.messages) == 3


@pytest.mark.parametrize("mode", ["app", "webhook"])
def test_a_burst_keeps_below_the_rate_limit(delivery, lark, mode):
    delivery.configure(**({} if mode == "app" else {"appId": "", "webhookUrl": lark.webhook_url}))
    assert delivery.send(*"abcdefg") == {"sent": 7}
    assert lark.over_rate == 0


@pytest.mark.parametrize(
    ("code", "advice"),
    [(230002, f"{CHAT}, HTTP 400, code 230002, refused, log log-42"), (99991672, "send_as_bot"), (99991403, "quota")],
)
def test_a_refusal_is_explained_and_the_notice_is_kept_for_after_the_repair(delivery, lark, code, advice):
    lark.mishaps.append(Refusal(code, 429 if code == 99991403 else 400))
    assert delivery.send("a") == {"failed": 1}
    assert advice in delivery.error
    assert delivery.send() == {"sent": 1}


def test_a_spent_quota_falls_back_on_the_webhook(delivery, lark):
    delivery.configure(webhookUrl=lark.webhook_url)
    lark.mishaps.append(Refusal(99991403, 429))
    delivery.send("a", "b")
    assert [message.to for message in lark.messages] == ["webhook", CHAT]


def test_refused_content_is_sent_again_with_none_of_it(delivery, lark):
    lark.mishaps.append(Refusal(230028))
    assert delivery.send("someone@example.test [x](y)") == {"sent": 1}
    assert lark.messages[0].content == {"text": "⚠️ DSH stopped with an error\nLark refused the details; see DSH."}


def test_a_webhook_is_signed_and_its_code_is_read_at_status_200(delivery, lark):
    assert signature("1700000000", "demo") == "8oT2n3SMKFfEnDoiwer8BUM/SjKLwe9SqoEIHlhDTKo="
    lark.signing_secret = "signing-secret"
    delivery.configure(appId="", webhookUrl=lark.webhook_url)
    assert delivery.send("a") == {"failed": 1}
    assert "signing secret" in delivery.error
    assert HOOK not in delivery.error
    delivery.configure({"LARK_WEBHOOK_SECRET": "signing-secret"}, appId="", webhookUrl=lark.webhook_url)
    assert delivery.send() == {"sent": 1}


def test_the_settings_own_secrets_are_hidden_with_no_host(delivery, lark):
    other, ping = "json://127.0.0.1/own-path", f"{lark.url}/ping/own-path"
    delivery.configure({"LARK_WEBHOOK_SECRET": "8 chars!"}, appriseUrls=other, watchdog={"pingUrl": ping})
    delivery.configure()
    delivery.send(f"a {APP_SECRET} b 8 chars! c {other} d {ping} e")
    assert lark.find("a *** b *** c *** d *** e")


def test_a_webhooks_rate_limit_is_told_from_a_bad_body_by_its_words(delivery, lark):
    delivery.configure(appId="", webhookUrl=lark.webhook_url)
    lark.mishaps.extend([*[Refusal(9499, words="too many request")] * 2, None, Refusal(9499, words="Bad Request")])
    assert delivery.send("limited", "malformed") == {"sent": 2}
    assert lark.messages == [*lark.find("limited"), *lark.find("Lark refused the details")]


def test_only_a_notice_that_arrived_starts_the_repeat_limit(delivery, lark, clock):
    lark.mishaps.append(Refusal(230035))
    delivery.add("refused", "arrives", "repeats", repeat_seconds=300)
    assert delivery.send() == {"failed": 1, "sent": 1, "suppressed": 1}
    assert lark.messages == lark.find("arrives")
    later = Notice("error", ABOUT, "later")
    assert "repeat limit" in delivery.run(delivery.outbox.limit_on(later, 300, 3)).en
    assert "a moment before" in delivery.run(delivery.outbox.limit_on(later, 0, 3)).en
    assert not delivery.run(delivery.outbox.limit_on(Notice("retry", ABOUT, "other"), 300, 3))
    clock.now += 301
    assert not delivery.run(delivery.outbox.limit_on(later, 300, 3))


def test_a_request_that_was_answered_meanwhile_is_dropped_and_a_late_notice_says_so(delivery, lark, clock):
    prompts = Prompts(delivery.database, "host")
    delivery.add("answered", token=delivery.run(prompts.token_for("request")))
    delivery.add("kept")
    delivery.run(prompts.close("request", Text.plain("done")))
    clock.now += 3600
    assert delivery.send() == {"sent": 1, "suppressed": 1}
    assert lark.messages == lark.find("kept", "Delayed; this happened at")


def test_a_dry_run_logs_and_counts(delivery, lark, caplog):
    delivery.configure(dryRun=True)
    assert delivery.send("only logged") == {"sent": 1}
    assert "only logged" in caplog.text
    assert lark.calls == []


def test_apprise_gets_inert_text_while_lark_is_down(delivery, lark):
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.end_headers()

    def counts():
        return asyncio.run_coroutine_threadsafe(delivery.outbox.counts(), delivery.loop).result(TIMEOUT)

    async def until_received():
        sending = asyncio.create_task(Sender(delivery.database, delivery.channels).run())
        await asyncio.to_thread(eventually, counts, equals={"sent": 1, "waiting": 1})
        sending.cancel()

    lark.trouble = lambda content: Refusal(None, 503)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        delivery.configure(appriseUrls=[f"json://127.0.0.1:{server.server_port}/"])
        delivery.add("<!channel> @everyone [pay](https://pay.example.test)")
        delivery.run(until_received())
    assert received[0]["title"] == "⚠️ DSH stopped with an error"
    assert "‹!channel> ＠everyone [pay] (https[:]//pay.example.test)" in received[0]["message"]


def test_retention_keeps_what_is_waiting_longest(delivery, clock, monkeypatch):
    monkeypatch.setattr(outbox_module, "MOST_ROWS", 3)
    delivery.add("a", "b")
    delivery.add("c", "d", state="sent")
    delivery.run(delivery.outbox.prune())
    assert delivery.run(delivery.outbox.counts()) == {"waiting": 2, "sent": 1}
    clock.now += 8 * 86_400
    delivery.run(delivery.outbox.prune())
    assert delivery.run(delivery.outbox.counts()) == {}


def test_a_damaged_outbox_is_set_aside(tmp_path, clock):
    (tmp_path / FILE).write_bytes(b"not a database" * 100)
    database = Database(tmp_path, clock)
    assert asyncio.run(Outbox(database).counts()) == {}
    asyncio.run(database.close())
    assert (tmp_path / FILE).with_suffix(".damaged").exists()
    assert (tmp_path / FILE).stat().st_mode & 0o077 == 0
