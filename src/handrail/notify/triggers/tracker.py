"""When a notice is due. A state machine over the agents' events and a clock, which sends nothing."""

from collections import OrderedDict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from handrail.core.agent_control import Silence
from handrail.core.calls import Session
from handrail.core.events import (
    ApprovalClosed,
    ApprovalOpened,
    CallSettled,
    Failure,
    JobEnded,
    JobStarted,
    ModelRetried,
    PersonSpoke,
    QuestionsClosed,
    QuestionsOpened,
    RequestClosed,
    RequestDeferred,
    RequestOpened,
    RunFinished,
    SessionDescribed,
    StatusChanged,
    TurnEnded,
    TurnStarted,
)
from handrail.core.language import Language, Text
from handrail.core.requests.model import Request
from handrail.core.run_statuses import totals_words
from handrail.core.support.clock import Clock
from handrail.core.support.masking import mask
from handrail.notify.notices import About, Notice, Prompt, asked, request_id
from handrail.notify.settings import NotifySettings
from handrail.notify.triggers.recap import Recap, is_stop

_MOST_SESSIONS = 2000

_AT_ONCE = Text("it was answered at once", "已立即得到答复")
_NO_QUESTION = Text("no question had any text", "所有问题都没有内容")
_FOLLOWED = Text("the agent went on within the idle time", "代理在空闲等待期内继续工作")
_SUBAGENT = Text("a subagent finished", "结束的是子代理")
_BY_PERSON = Text("the user stopped it", "由用户停止")
_BY_PARENT = Text("its parent stopped it", "由上级代理停止")
_IN_TEST = Text("a test run has a notice of its own", "测试运行另有通知")
_EARLY_RETRY = Text("it is below the retry threshold", "未达到重试次数阈值")
_NO_REASON = Text("a hook or policy refused the next step", "钩子或策略拒绝了下一步")


@dataclass
class _SessionState:
    about: About
    turn: TurnStarted | None = None
    """The one that is open."""
    end: TurnEnded | None = None
    """The latest that has not been reported."""
    is_running: bool = False
    status_at: float = 0
    is_testing: bool = False
    began: float = 0
    seconds: float = 0
    answer: str = ""
    idle_due: float | None = None
    idle_at: float = 0
    spoke_at: float = 0
    blocked_reason: str = ""
    recap: Recap = field(default_factory=Recap)


@dataclass
class _OpenRequest:
    request: Request | ApprovalOpened | QuestionsOpened
    due: float | None
    """None once it has been announced."""
    call: tuple[str, str] | None = None
    """The session and the call that are held for one of Handrail's own."""


def _is_up(due: float | None, now: float, seconds: float) -> bool:
    """A timer with more left than it began with has seen the clock set back."""
    return due is not None and not now < due <= now + seconds + 1


class Tracker:
    def __init__(
        self, settings: Callable[[], NotifySettings], clock: Clock, is_testing: Callable[[Session], bool]
    ) -> None:
        self._settings = settings
        self._clock = clock
        self._is_testing = is_testing
        self._states: OrderedDict[str, _SessionState] = OrderedDict()
        self._open_requests: dict[str, _OpenRequest] = {}
        self._jobs: dict[str, str] = {}
        """The conversation of each running job, by the job's id."""

    def hear(self, event: object) -> list[Notice]:
        """The notices that the event raises at once, and those that it suppresses."""
        match event:
            case SessionDescribed(session, title, workspace_title):
                state = self._state_of(session)
                state.about = replace(state.about, title=mask(title), workspace_title=workspace_title)
            case PersonSpoke(session):
                state = self._state_of(session)
                state.spoke_at, state.recap = self._clock(), Recap()
            case RequestClosed(request, is_late=True) if request.state == "allowed":
                # The person has set the agent going, and so wants to hear of its end.
                self._conversation_of(request.session).spoke_at = self._clock()
            case CallSettled(call) if is_stop(event):
                self._conversation_of(call.session).recap.add_stop(event)
            case CallSettled(call) if call.kind == "update-goal" and call.args.get("action") == "blocked":
                self._state_of(call.session).blocked_reason = str(call.args.get("blocked_reason") or "")
            case TurnStarted(session):
                self._state_of(session).turn = event
            case TurnEnded():
                return self._turn_ended(event)
            case StatusChanged():
                return self._status_changed(event)
            case ModelRetried():
                return [self._retry(event)]
            case JobStarted(session, job):
                self._jobs[job] = session.conversation
            case JobEnded(session, job):
                self._jobs.pop(job, None)
                self._postpone(session)
            case RunFinished(session, run, name, totals, report):
                (state := self._state_of(session)).is_testing = True
                counts = totals_words(totals)
                values: dict[str, object] = {"runId": run, "name": name, "totals": counts, "report": report}
                values["passed"] = event.has_passed
                notice = Notice("test", state.about, run, values, recap=self._recap(state))
                state.recap.tests = [*state.recap.tests, Text.lines(name, counts, separator=": ")]
                return [notice]
        return self._hear_of_prompts(event)

    def _hear_of_prompts(self, event: object) -> list[Notice]:
        due = self._clock() + self._settings().grace_ms / 1000
        match event:
            case RequestOpened(request, call):
                self._open_requests[request.code] = _OpenRequest(request, due, (request.session.id, call))
            case RequestDeferred(request):
                self._open_requests.pop(request.code, None)
                return [self._asking(request)]
            case ApprovalOpened(session, _, call) if (session.id, call.id) in self._held_calls:
                pass  # It is one more place to answer a request that has its own card.
            case ApprovalOpened() | QuestionsOpened():
                self._open_requests.setdefault(event.id, _OpenRequest(event, due))
            case RequestClosed() | ApprovalClosed() | QuestionsClosed():
                name = event.request.code if isinstance(event, RequestClosed) else event.id
                if (wait := self._open_requests.pop(name, None)) and wait.due is not None:
                    return [replace(self._asking(wait.request), suppressed=_AT_ONCE)]
        return []

    def due(self) -> Iterator[Notice]:
        now = self._clock()
        for wait in self._open_requests.values():
            if _is_up(wait.due, now, self._settings().grace_ms / 1000):
                wait.due = None
                yield self._asking(wait.request)
        for state in self._states.values():
            if _is_up(state.idle_due, now, self._idle_seconds):
                if state.end and state.end.kind == "completed" and self._is_still_at_work(state):
                    state.idle_due = now + max(self._idle_seconds, 1)
                else:
                    yield from self._became_idle(state)

    def stalls(self, silences: Sequence[Silence]) -> Iterator[Notice]:
        """Each has the same identity until its repeat limit has passed."""
        limits = self._settings().categories.stall
        for silence in silences:
            overdue, state = silence.seconds * 1000 - limits.stall_ms, self._state_of(silence.session)
            waits = [
                wait.request for wait in self._open_requests.values() if wait.request.session.id == silence.session.id
            ]
            # A parent that waits for its children is left to their own stalls.
            if overdue >= 0 and (waits or not (silence.has_busy_children or self._has_busy_children(silence.session))):
                identity = f"{silence.since}:{int(overdue // limits.repeat_ms)}"
                values = {"stalledMin": int(silence.seconds // 60)}
                yield Notice("stall", state.about, identity, values, waits[0] if waits else state.turn)

    def leave(self, *, ends_turns: bool) -> Iterator[Notice]:
        """What would have been due, now that nothing more can happen."""
        for state in list(self._states.values()):
            if state.turn and ends_turns:
                self._turn_ended(TurnEnded(state.about.session, turn=state.turn.turn, kind="aborted", cause="disposed"))
            if not state.turn:
                yield from self._became_idle(state)

    def about(self, session: Session) -> About:
        return self._state_of(session).about

    def is_running(self, session: Session) -> bool:
        return self._state_of(session).is_running

    def set_language(self, session: Session, language: Language) -> None:
        state = self._state_of(session)
        state.about = replace(state.about, language=language)

    @property
    def requests(self) -> dict[str, Prompt]:
        """Those that are open."""
        turns = {request_id(state.turn): state.turn for state in self._states.values() if state.turn}
        return {**turns, **{name: wait.request for name, wait in self._open_requests.items()}}

    @property
    def grace_timers(self) -> list[float]:
        return [wait.due for wait in self._open_requests.values() if wait.due is not None]

    @property
    def idle_timers(self) -> list[float]:
        return [state.idle_due for state in self._states.values() if state.idle_due is not None]

    @property
    def sessions(self) -> list[Session]:
        return [state.about.session for state in self._states.values()]

    @property
    def _held_calls(self) -> list[tuple[str, str] | None]:
        return [wait.call for wait in self._open_requests.values()]

    @property
    def _idle_seconds(self) -> float:
        return self._settings().categories.complete.idle_grace_ms / 1000

    def _state_of(self, session: Session) -> _SessionState:
        state = self._states.setdefault(session.id, _SessionState(About(session)))
        self._states.move_to_end(session.id)
        if len(self._states) > _MOST_SESSIONS:
            del self._states[
                next(name for name, other in self._states.items() if not other.is_running or other is state)
            ]
        return state

    def _conversation_of(self, session: Session) -> _SessionState:
        return self._state_of(replace(session, id=session.conversation))

    def _recap(self, state: _SessionState) -> Recap:
        return replace(state.recap, jobs=[*self._jobs.values()].count(state.about.session.id))

    def _postpone(self, session: Session) -> None:
        """The result of a child or a job wakes the conversation a moment later."""
        if (parent := self._states.get(session.conversation)) and parent.idle_due is not None:
            parent.idle_due = self._clock() + self._idle_seconds

    def _is_still_at_work(self, state: _SessionState) -> bool:
        """A job can be a server that never ends, so it counts only for as long as a silent agent would."""
        session, longest = state.about.session, self._settings().categories.stall.stall_ms / 1000
        has_job = session.id in self._jobs.values() and 0 <= self._clock() - state.idle_at < longest
        return has_job or self._has_busy_children(session)

    def _has_busy_children(self, session: Session) -> bool:
        busy = (state.about.session for state in self._states.values() if state.is_running)
        return any(child.is_subagent and child.conversation == session.id for child in busy)

    def _turn_ended(self, end: TurnEnded) -> list[Notice]:
        state = self._state_of(end.session)
        state.turn, state.end = None, None if end.kind == "error" else end
        values, recap = _failed(end.failure, end.turn), None if end.session.is_subagent else self._recap(state)
        return [] if state.end else [Notice("error", state.about, str(end.turn), values, recap=recap)]

    def _status_changed(self, status: StatusChanged) -> list[Notice]:
        state = self._state_of(status.session)
        if status.at <= state.status_at:  # What happens during a start is both caught up on and heard.
            return []
        was_running, state.is_running, state.status_at = state.is_running, status.is_running, status.at
        if not status.is_running:
            state.seconds, state.answer = status.at - (state.began or status.at), status.answer
            state.idle_due = self._clock() + self._idle_seconds
            state.idle_at = self._clock()
            self._postpone(status.session)
            return []
        if not was_running and state.idle_due is None:
            state.began = status.at
        followed = [replace(notice, suppressed=notice.suppressed or _FOLLOWED) for notice in self._stopped(state)]
        state.end, state.idle_due, state.is_testing = None, None, self._is_testing(status.session)
        return followed

    def _became_idle(self, state: _SessionState) -> list[Notice]:
        notices = self._stopped(state)
        if state.end and state.end.kind == "blocked":
            state.blocked_reason = ""
        state.end = state.idle_due = None
        return notices

    def _stopped(self, state: _SessionState) -> list[Notice]:
        if not (end := state.end):
            return []
        values = {
            "turn": end.turn,
            "duration": _duration(state.seconds),
            "answer": state.answer,
            "reason": state.blocked_reason or _NO_REASON,
            "cancelCause": ": ".join(filter(None, (end.cause, end.failure.message))),
        }
        category, series = ("complete", str(state.spoke_at)) if end.kind == "completed" else (f"stop:{end.kind}", "")
        why = {"user": _BY_PERSON, "parent": _BY_PARENT}.get(end.cause)
        why = why or (_SUBAGENT if end.session.is_subagent else _IN_TEST if state.is_testing else None)
        return [
            Notice(
                category, state.about, str(end.turn), values, series=series, suppressed=why, recap=self._recap(state)
            )
        ]

    def _retry(self, retry: ModelRetried) -> Notice:
        state = self._state_of(retry.session)
        values = {
            **_failed(retry.failure, retry.turn),
            "retry": retry.number,
            "maxRetries": retry.limit or "",
            "maxRetriesLabel": f"/{retry.limit}" if retry.limit else "",
            "delaySec": f"{round(retry.delay_seconds, 1):g}",
            "provider": retry.provider,
            "mode": retry.mode,
        }
        why = _EARLY_RETRY if retry.number < self._settings().categories.retry.retry_threshold else None
        return Notice("retry", state.about, f"{retry.id}:{retry.number}", values, state.turn, suppressed=why)

    def _asking(self, request: Request | ApprovalOpened | QuestionsOpened) -> Notice:
        about = self.about(request.session)
        if isinstance(request, Request | ApprovalOpened):
            return Notice("permission", about, request_id(request), request=request)
        why = None if asked(request) else _NO_QUESTION
        return Notice("question", about, request.id, request=request, suppressed=why)


def _failed(failure: Failure, turn: int) -> dict[str, object]:
    label = ", ".join(filter(None, (failure.code, f"HTTP {failure.status}" if failure.status else "")))
    values = {"errorCode": failure.code, "errorStatus": failure.status or "", "errorMessage": failure.message}
    return {**values, "errorLabel": label or "UNKNOWN", "turn": turn}


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
