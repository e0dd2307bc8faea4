"""The example that a reader of the README replays."""

import subprocess
import sys
from pathlib import Path

import pytest

from handrail.rehearsal.testing import (
    FINISH,
    act,
    bind,
    case,
    claim,
    define,
    planned,
    read,
    request,
    step,
    submit,
)
from tests.host.harness import handrail
from tests.host.replay.project import OPEN, STATUS
from tests.host.runs import AT_ONCE, assert_is_the_example, copy_examples, ref, start

HEADING = claim('the heading is "Thank you"', "Thank you", subject="the heading")
TOTAL = claim("the total is ${total}", "${total}", subject="the total")
PRICE = claim("the price is ${price}", "${price}", subject="the price")


@pytest.mark.long
def test_the_shop_example_is_a_real_recording_and_replays_with_no_key(dsh, project, run_settings):
    examples, usual = Path(__file__).parents[3] / "examples/shop", "http://127.0.0.1:8123"
    command = "test", "orders.md", "--data", "orders.csv"

    def shop(*args):
        return subprocess.Popen(
            [sys.executable, examples / "app.py", "--port", "0", *args], stdout=subprocess.PIPE, text=True
        )

    def ordering(tea, packs):
        model = dsh.model
        return [
            [define("s1"), OPEN],
            lambda: [
                act("select", ref(model, "combobox"), options=[tea], description=f"Choose {tea}"),
                act("type", ref(model, "spinbutton"), text=packs, description="Enter the packs"),
                act("click", ref(model, "button"), description="Order"),
            ],
            lambda: [
                read(1, ref(model, "h1")),
                read(2, {"css": "#total"}, kind="number"),
                FINISH,
            ],
        ]

    with shop() as good, shop("--bug") as bad:
        try:
            origin, other = (server.stdout.readline().split()[-1] for server in (good, bad))
            copy_examples(examples, project.folder, usual, origin, recordings=False)
            dsh.reply = True
            (project.folder / "orders.csv").write_text("tea,packs,price,total\nSencha,2,6,12\n")
            records = start(
                project.chat,
                "/test-data orders.csv --file orders.md",
                submit(
                    case(
                        "c1",
                        planned("Order ${packs} packs of ${tea}", HEADING, TOTAL),
                    ),
                    case("c2", planned("Ask for the price of ${tea}", STATUS, PRICE)),
                ),
                *ordering("Sencha", "2"),
                step("s1", bind(1, "r.status"), bind(2, "r.body.price"), request("r", "/api/price?tea=Sencha")),
            )
            assert (records.refusals, records.statuses) == ([], ["PASS"] * 2)
            assert_is_the_example(project.folder / "orders.md.replay.json", examples, usual, origin)
            for address, code, words in ((origin, 0, "all 6 PASS"), (other, 1, '(the total = "12"; actual 13)')):
                copy_examples(examples, project.folder, usual, address)
                if address == other:
                    run_settings(checkSeconds=AT_ONCE)
                done = handrail(*command, "--dsh-home", dsh.home, cwd=project.folder, env={"DEEPSEEK_API_KEY": ""})
                assert (done.returncode, words in done.stdout, "Model calls: 0" in done.stdout) == (code, True, True)
        finally:
            good.terminate()
            bad.terminate()
