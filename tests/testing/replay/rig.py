"""A workspace whose cases were recorded by driving the engine directly, for tests in which no model takes part."""

import json
from contextlib import closing

from handrail.api import Suite
from handrail.core.support.loop import LoopThread
from handrail.rehearsal.testing import bind, case, claim, planned, request, step
from handrail.testing.engine.arguments import Action, Bind, Define, Read
from handrail.testing.engine.run import Run, Submission
from handrail.testing.engine.worker import Worker
from handrail.testing.inputs import read_batch
from handrail.testing.plan.model import Plan
from handrail.testing.settings import RunSettings
from handrail.testing.store.quarantine import RunRegistry
from handrail.testing.store.results import Part
from tests.host.runs import PATIENT
from tests.testing.driving import agree

_TOOLS = {
    "test_define_step": lambda worker, args: worker.define(Define(**args)),
    "test_act": lambda worker, args: worker.act(Action(**args)),
    "test_bind_check": lambda worker, args: worker.bind(Bind(**args)),
    "test_capture": lambda worker, args: worker.capture(Read(**args)),
    "test_finish_step": lambda worker, _: worker.finish_step(),
}


class Workspace:
    """It is its own DSH home."""

    def __init__(self, folder, cases, rows=None, name="cases.txt"):
        self.folder, self.name, self.data = folder, name, rows and "cases.csv"
        self.file = folder / f"{name}.replay.json"
        (folder / name).write_text(cases, encoding="utf-8")
        self.configure()
        if rows:
            self.write_rows(rows)

    def write_rows(self, rows):
        (self.folder / "cases.csv").write_text(rows, encoding="utf-8")

    def configure(self, **settings):
        (self.folder / "testing.config.json").write_text(json.dumps(PATIENT | settings))

    def record(self, plans, *steps, secrets=None, only=None, **settings):
        settings = RunSettings.model_validate(PATIENT).model_copy(update=settings)
        batch = read_batch(self.folder / self.name, self.data and self.folder / self.data)
        submission = Submission("handrail test", batch, self.folder, Part(only=only))
        run = Run(submission, secrets or {}, "en", settings, RunRegistry(self.folder / "testing"))
        run.freeze(run.draft(run.accept(Plan(plans=plans))), "announced")

        async def drive():
            worker = Worker(run, agree)
            worker.begin()
            try:
                for call in (call for calls in steps for call in calls):
                    await _TOOLS[call.tool](worker, call.args)
            finally:
                await worker.close()

        with closing(LoopThread()) as loop:
            loop.wait(drive(), lambda: None)
        assert run.seal()[0].all_passed
        return self

    def suite(self, **options):
        options = {"replay": "strict", **options}
        return Suite(self.name, self.data, workspace=self.folder, dsh_home=self.folder, **options)

    def run_exported(self, *row):
        """Its one API case, in this process."""
        module = {}
        exec(self.suite().export(), module)
        (test,) = (member for name, member in module.items() if name.startswith("test_"))
        with closing(module["App"](None)) as app:
            test(app, *row)

    @property
    def runs(self):
        return sorted((self.folder / "artifacts/runs").iterdir())


def rows_of(count, wrong=()):
    return "n,square\n" + "".join(f"{n},{n * n + (n in wrong)}\n" for n in range(2, count + 2))


def squares(folder, site):
    """One API case, recorded with one row."""
    site.pages["/square"] = lambda asked: {"square": int(asked.path.partition("=")[2]) ** 2}
    task = f"GET {site.origin}/square?n=${{n}}. The status is 200, and the square is ${{square}}."
    return Workspace(folder, task, rows_of(1)).record(
        [
            case(
                "c1",
                planned("Square ${n}", claim("The status is 200", 200), claim("The square is ${square}", "${square}")),
            )
        ],
        step("s1", bind(1, "r.status"), bind(2, "r.body.square"), request("r", "/square?n=2")),
    )


def verdicts(results):
    """What must not depend on how the instances were shared out."""
    return results["totals"], [
        (
            instance["id"],
            instance["status"],
            [(c["status"], c["actual"], c["expected"]) for s in instance["steps"] for c in s["checks"]],
        )
        for instance in results["instances"]
    ]
