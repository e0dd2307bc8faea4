"""The events of the host's log, as the bridge's `logged` abridges them, added to a transcript."""

from typing import Any

from handrail.core.transcript import LoggedCall, LoggedTurn, Transcript


def extend(transcript: Transcript, news: dict[str, Any]) -> None:
    turns, transcript.read = transcript.turns, news["end"]
    for event in news["events"]:
        match event:
            case {"turn": time}:
                turns.append(LoggedTurn(time / 1000, command=transcript.command))
                transcript.command = ""
            case {"command": name}:
                transcript.command = f"/{name}"
            case {"message": text} if turns and not turns[-1].message:
                turns[-1].message = text
            case {"call": call, "args": args}:
                transcript.calls.setdefault(call, LoggedCall()).args = args
            case {"call": call, "said": said}:
                logged = transcript.calls.setdefault(call, LoggedCall())
                logged.said = logged.said or said
