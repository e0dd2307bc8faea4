"""The fake is held to the official SDK, which must be able to do against it all that Handrail does."""

import json
import subprocess
import sys

from tests.lark import APP_ID, APP_SECRET, CHAT, OWNER, Lark
from tests.waiting import eventually

# Its connection takes over an event loop and cannot be stopped, so it runs in a process of its own.
OFFICIAL = """
import json, sys
from lark_channel import Client, EventDispatcherHandler
from lark_channel.api.im.v1.model.create_message_request import CreateMessageRequest as Create
from lark_channel.api.im.v1.model.create_message_request_body import CreateMessageRequestBody as CreateBody
from lark_channel.api.im.v1.model.patch_message_request import PatchMessageRequest as Patch
from lark_channel.api.im.v1.model.patch_message_request_body import PatchMessageRequestBody as PatchBody
from lark_channel.core.enum import LogLevel
from lark_channel.event.callback.model.p2_card_action_trigger import P2CardActionTriggerResponse
from lark_channel.ws.client import Client as Connection

url, app, secret, chat = sys.argv[1:]

def card(title):
    button = {"tag": "button", "text": {"content": "Go"}, "behaviors": [{"type": "callback", "value": {"n": 1}}]}
    header, body = {"title": {"content": title}}, {"elements": [button]}
    return json.dumps({"schema": "2.0", "config": {"update_multi": True}, "header": header, "body": body})

def send(to):
    body = CreateBody.builder().receive_id(to).msg_type("interactive").content(card("draft")).uuid("once").build()
    return messages.create(Create.builder().receive_id_type("chat_id").request_body(body).build())

def clicked(data):
    said = f"{data.event.operator.open_id} {data.event.action.value} {data.event.context.open_message_id}"
    return P2CardActionTriggerResponse({"toast": {"type": "success", "content": said}})

def written(data):
    heard = data.event.sender.sender_id.open_id, data.event.message.content
    print(json.dumps([refused.code, refused.get_log_id(), *heard]), flush=True)

messages = Client.builder().app_id(app).app_secret(secret).domain(url).build().im.v1.message
sent, again, refused = send(chat), send(chat), send("nowhere")
body = PatchBody.builder().content(card("final")).build()
assert messages.patch(Patch.builder().message_id(sent.data.message_id).request_body(body).build()).success()
handler = EventDispatcherHandler.builder("", "").register_p2_card_action_trigger(clicked)
handler = handler.register_p2_im_message_receive_v1(written).build()
Connection(app, secret, LogLevel.CRITICAL, handler, domain=url).start()
"""


def test_the_official_sdk_sends_updates_listens_and_answers():
    with Lark() as lark:
        command = [sys.executable, "-c", OFFICIAL, lark.url, APP_ID, APP_SECRET, CHAT]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as official:
            try:
                card = lark.wait_for("final")
                assert lark.click(card, "Go", parts=3)["content"] == f"{OWNER} {{'n': 1}} {card.id}"
                lark.write("hi")
                assert json.loads(official.stdout.readline()) == [230034, "log-42", OWNER, '{"text": "hi"}']
                ping = eventually(lambda: lark.pings)[0]
            finally:
                official.kill()
        assert lark.messages == [card]
        assert ping.hex() == "08001000180720002a0c0a0474797065120470696e67"
