"""How a feature declares its tools, commands, event handlers and its say at the gate."""

import inspect
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from handrail.core.calls import Session, ToolCall
from handrail.core.effects import Effect
from handrail.core.errors import UserError
from handrail.core.language import Text
from handrail.core.support.settings import explain
from handrail.core.verdicts import PASS, Verdict

if TYPE_CHECKING:
    from handrail.core.views import View


@dataclass(frozen=True, slots=True)
class Picture:
    data: bytes
    media_type: Literal["image/jpeg", "image/png"] = "image/jpeg"


@dataclass(frozen=True, slots=True)
class Output:
    """A tool's reply that is more than words."""

    text: str
    picture: Picture | None = None
    ends_turn: bool = False


Reply = str | Text | Output

BAD_ARGUMENTS = Text("Invalid arguments for {tool}: {reason}", "{tool} 的参数无效：{reason}")


class Arguments(BaseModel):
    """A tool's arguments. Each field's docstring is what the model reads about it."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    concurrent: bool
    body: Callable[[ToolCall, Any], Awaitable[Reply]]
    deferred: bool = False
    """It can always be called, but a conversation's model reads of it only after `Conversations.reveal`."""

    def schema(self) -> dict[str, Any]:
        schema = self.arguments.model_json_schema()
        return _plain(schema, schema.pop("$defs", {}))

    async def run(self, call: ToolCall) -> Reply:
        try:
            arguments = self.arguments.model_validate(call.args)
        except ValidationError as error:
            raise UserError(BAD_ARGUMENTS.format(tool=self.name, reason=explain(error))) from None
        return await self.body(call, arguments)


def _plain(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """Short and self-contained: every request carries it, and not every provider follows a `$ref`."""
    if len(choices := [choice for choice in schema.get("anyOf", ()) if choice != {"type": "null"}]) == 1:
        schema = {**choices[0], **{key: value for key, value in schema.items() if key != "anyOf"}}
    schema = {**definitions.get(schema.get("$ref", "").rpartition("/")[2], {}), **schema}
    plain = {
        key: value for key, value in schema.items() if key not in ("title", "$ref") and (key != "default" or value)
    }
    if "properties" in plain:
        plain["properties"] = {name: _plain(field, definitions) for name, field in plain["properties"].items()}
    if "items" in plain:
        plain["items"] = _plain(plain["items"], definitions)
    return plain


@dataclass(frozen=True, slots=True)
class Command:
    name: str
    description: Text
    hint: str
    may_hold_secrets: bool
    run: Callable[[Session, str], Awaitable[Reply]]


@dataclass(frozen=True, slots=True)
class Handler:
    event: type
    run: Callable[[Any], Awaitable[None]]


Declaration = Tool | Command | Handler
Method = TypeVar("Method", bound=Callable[..., Awaitable[Any]])
D = TypeVar("D", Tool, Command, Handler)

_DECLARES = "__handrail_declares__"


def _declare(bind: Callable[[Any], Declaration]) -> Callable[[Method], Method]:
    def mark(method: Method) -> Method:
        setattr(method, _DECLARES, bind)
        return method

    return mark


def _last_parameter_type(method: Callable[..., object]) -> Any:
    return get_type_hints(method)[list(inspect.signature(method).parameters)[-1]]


def tool(name: str, *, concurrent: bool = False, deferred: bool = False) -> Callable[[Method], Method]:
    """Offer `(self, call, args: SomeArguments)` to the model, described by its docstring."""
    return _declare(
        lambda body: Tool(name, inspect.getdoc(body) or "", _last_parameter_type(body), concurrent, body, deferred)
    )


def command(
    name: str, description: Text, *, hint: str = "", may_hold_secrets: bool = False
) -> Callable[[Method], Method]:
    """Offer `(self, session, line)` to the person as `/name line`. No tool reaches it.

    The host logs the line, unless it may hold secrets.
    """
    return _declare(lambda body: Command(name, description, hint, may_hold_secrets, body))


def on(method: Method) -> Method:
    """Call `(self, event: SomeEvent)` for each event of that type."""
    mark: Callable[[Method], Method] = _declare(lambda body: Handler(_last_parameter_type(body), body))
    return mark(method)


class Feature:
    """Tools and commands refuse by raising `UserError`."""

    guidance: ClassVar[str] = ""
    """A section for the system prompt. It never changes, so the provider's prefix cache holds."""

    tabled: Sequence[Tool] = ()
    """Tools that are rows of a table rather than methods."""

    async def judge(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        """This feature's say on a call, before anyone is asked."""
        return PASS

    async def admit(self, call: ToolCall, effects: Sequence[Effect]) -> Verdict:
        """The last step before a call runs, after any approval. Anything but a pass denies."""
        return PASS

    def views(self) -> Sequence["View"]:
        """What it shows in the host's web page. Asked for once, when a page is first opened."""
        return ()

    def wake(self) -> None:
        """Begin any work of its own, before the first event. It runs on the event loop, so it only starts tasks."""

    async def close(self) -> None:
        """Stop this feature's work, and return once it has stopped."""


def declared(features: Sequence[object], kind: type[D]) -> Iterator[D]:
    """The features' tools, commands or handlers, in the order in which they are written."""
    for feature in features:
        members: Mapping[str, object] = {k: v for cls in type(feature).__mro__[::-1] for k, v in vars(cls).items()}
        for name, member in members.items():
            if bind := getattr(member, _DECLARES, None):
                declaration = bind(getattr(feature, name))
                if isinstance(declaration, kind):
                    yield declaration
        yield from (entry for entry in getattr(feature, "tabled", ()) if isinstance(entry, kind))
