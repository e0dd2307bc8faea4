"""The calls of a model that is running a test, in short form."""

from typing import Any

from handrail.rehearsal.model import Call, Json


class Check(dict[str, Any]):
    """A planned check. In a sentence it stands for its quote."""

    def __str__(self) -> str:
        return str(self["quote"])


def claim(quote: str, expected: object = None, comparator: str = "eq", subject: str = "it", **more: Any) -> Check:
    value = {} if expected is None else {"expected": expected}
    return Check(quote=quote, subject=subject, comparator=comparator, **value, **more)


def planned(action: str, *checks: Check) -> Json:
    return {"action": action, "checks": list(checks)}


def case(covers: str, *steps: Json, **more: Any) -> Json:
    name = steps[-1]["action"]
    return {"covers": covers.split(), "name": name, "approach": "Follow the task.", "steps": list(steps), **more}


def submit(*plans: Json) -> Call:
    return Call("test_submit_plan", {"plans": list(plans)})


def define(step: str, kind: str = "browser", **more: Any) -> Call:
    return Call("test_define_step", {"step": step, "kind": kind, **more})


def act(action: str, target: Json | None = None, **more: Any) -> Call:
    return Call("test_act", {"action": action, "description": action.capitalize(), "target": target, **more})


def bind(check: int, actual: str, **more: Any) -> Call:
    return Call("test_bind_check", {"check": check, "actual": actual, **more})


def read(check: int, target: Json | None = None, **more: Any) -> Call:
    return Call("test_capture", {"check": check, "target": target, **more})


def capture(output: str, kind: str, target: Json | None = None, **more: Any) -> Call:
    return Call("test_capture", {"output": output, "kind": kind, "why": f"Read {output}", "target": target, **more})


def request(output: str, url: str, method: str = "GET", **more: Any) -> Call:
    return capture(output, "http", request={"method": method, "url": url, **more})


def give_up(reason: str = "It cannot be done.", **more: Any) -> Call:
    return Call("test_fail_step", {"reason": reason, **more})


FINISH = Call("test_finish_step")


def step(name: str, *calls: Call) -> list[Call]:
    """A whole step in one reply."""
    is_api = all(call.args.get("kind") == "http" or call.tool == "test_bind_check" for call in calls)
    return [define(name, "api" if is_api else "browser"), *calls, FINISH]
