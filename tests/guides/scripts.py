"""What the scripted model does in the steps for which a reader needs a real one."""

from handrail.core.language import Text
from handrail.rehearsal.testing import FINISH, act, bind, case, claim, define, planned, read, request, step, submit
from tests.host.desk import hand
from tests.host.runs import ref


def recording_the_sheet(model, language):
    def said(english, chinese):
        return Text(english, chinese).of(language)

    total = claim(said("The total is 12", "总价为 12"), 12, subject=said("the total", "总价"))
    price = claim(said("The price is 8", "单价为 8"), 8, subject=said("the price", "单价"))
    approach = said("Follow the case.", "按用例执行。")
    return [
        submit(
            case("c1", planned(said("Order two packs of Sencha", "订购两包 Sencha"), total), approach=approach),
            case("c2", planned(said("Ask for the price of Oolong", "查询 Oolong 的单价"), price), approach=approach),
        ),
        [define("s1"), act("navigate", url="/", description=said("Open the shop", "打开商店"))],
        lambda: [
            act("select", ref(model, "combobox"), options=["Sencha"], description=said("Choose Sencha", "选择 Sencha")),
            act("type", ref(model, "spinbutton"), text="2", description=said("Enter the packs", "填写数量")),
            act("click", ref(model, "button"), description=said("Click Order", "点击 Order")),
        ],
        [read(1, {"css": "#total"}, kind="number"), FINISH],
        step("s1", bind(1, "r.body.price"), request("r", "/api/price?tea=Oolong")),
    ]


def writing_a_note(home, language):
    saving = [
        {"action": "type_text", "text": Text("Back at three", "三点回来").of(language)},
        {"action": "press_key", "keys": "ctrl+s"},
        {"action": "wait", "window": "Save As", "timeout_ms": 30_000},
        {"action": "type_text", "text": f"{home}/note.txt\n", "replace": True},
        {"action": "wait", "window": "note.txt", "timeout_ms": 30_000},
    ]
    return [
        hand("launch", application="mousepad"),
        hand("batch", actions=saving),
        Text("The note is saved.", "便条已保存。").of(language),
    ]
