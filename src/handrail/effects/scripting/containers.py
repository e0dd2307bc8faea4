"""Lists, sets and dictionaries, and the functions that go through them."""

from collections.abc import Callable
from functools import partial, reduce

from handrail.effects.scripting import strings
from handrail.effects.scripting.library import Call
from handrail.effects.scripting.listings import Listed, Test, one_of, spelled
from handrail.effects.scripting.objects import (
    ANYTHING,
    NUMBER,
    TEXT,
    Items,
    Object,
    Record,
    alternatives,
    elements,
    is_absent,
    key_of,
    literals,
    merge,
)


def chain(call: Call) -> Items:
    result = Items([])
    for part in map(elements, call.args):
        result.extend(part.items, exact=part.exact)
    return result


def copy(call: Call) -> Items:
    return chain(call.given(*call.args[:1]))


def shuffled(call: Call) -> Items:
    """The same items in an order that is not worked out."""
    return Items(copy(call).items, exact=False)


def flatten(call: Call) -> Object:
    outer = elements(call.get(0))
    flat = chain(call.given(*(item if isinstance(item, Items) else Items([item]) for item in outer.items)))
    return Items(flat.items, flat.exact and outer.exact)


def extend(call: Call) -> None:
    more = elements(call.get(1))
    elements(call.get(0)).extend(list(more.items), exact=more.exact and call.script.flow.certain)


def append(call: Call) -> None:
    extend(call.given(call.get(0), Items(list(call.args[1:]))))


def insert(call: Call) -> None:
    elements(call.get(0)).extend(call.args[-1:], exact=False)


def disturb(call: Call) -> Object:
    """Reorder a list or take something out of it."""
    items = elements(call.get(0))
    items.exact = False
    return items


def take(call: Call) -> Object:
    return merge(elements(disturb(call)).items)


def shift(call: Call) -> Object:
    items = elements(call.get(0))
    return items.items.pop(0) if items.exact and items.items and call.script.flow.certain else take(call)


def any_item(call: Call) -> Object:
    return merge(elements(call.get(0)).items)


def length(call: Call) -> Object:
    items = call.get(0)
    return len(items.items) if isinstance(items, Items) and items.exact and items.items else ANYTHING


def cut(call: Call) -> Object:
    whole, start, end = call.get(0), call.get(1, default=None), call.get(2, default=None)
    if isinstance(start, int | None) and isinstance(end, int | None):
        if isinstance(whole, str):
            return whole[start:end]
        if isinstance(whole, Items) and whole.exact:
            return Items(whole.items[start:end])
    return shuffled(call) if isinstance(whole, Items) else ANYTHING


def contains(call: Call) -> Object:
    whole, item = call.get(0), call.get(1)
    if isinstance(whole, TEXT):
        return strings.has("*{}*")(call)
    known = literals(whole)
    if known and isinstance(item, Listed) and item.part != "path":
        return spelled(item, "{}", known)
    return item in known if known and isinstance(item, str) and elements(whole).exact else ANYTHING


def numbered(call: Call) -> Object:
    items = elements(call.get(0))
    return Items([Items([NUMBER, item]) for item in items.items], items.exact)


def zipped(call: Call) -> Object:
    lists = [elements(arg) for arg in call.args]
    if all(listed.exact for listed in lists):
        return Items([Items(list(row)) for row in zip(*(listed.items for listed in lists), strict=False)])
    return Items([Items([merge(listed.items) for listed in lists])], exact=False)


def mapped(call: Call) -> Items:
    items, results = elements(call.get(0)), Items([])
    call.script.flow.each(items, lambda item: results.items.append(call.script.call(call.get(1), [item])))
    results.exact = items.exact and len(results.items) == len(items.items)
    return results


def keep(call: Call, passes: Callable[[Object], Object]) -> Items:
    flow, kept = call.script.flow, Items([], exact=False)

    def visit(item: Object) -> Object:
        return flow.decide([(partial(passes, item), lambda: kept.items.append(flow.narrowed(item)))], lambda: None)

    flow.each(elements(call.get(0)), visit)
    return kept


def filtered(call: Call) -> Items:
    test = call.get(1)
    return keep(call, lambda item: item if test is None else call.script.call(test, [item]))


def some(call: Call) -> Object:
    """Whether any of a list of conditions holds."""
    conditions = elements(call.get(0)).items
    tests = [condition for condition in conditions if isinstance(condition, Test)]
    if not tests or len(tests) < len(conditions):
        return ANYTHING
    return Test(
        reduce(one_of, (test.passed for test in tests)), tuple(failure for test in tests for failure in test.failed)
    )


def pairs(call: Call) -> Items:
    result = Items([])
    for record in alternatives(call.get(0)):
        if isinstance(record, Record):
            result.extend((Items([key, value]) for key, value in record.fields.items()), exact=record is call.get(0))
        if not isinstance(record, Record) or record.partial:
            result.extend([Items([ANYTHING, ANYTHING])], exact=False)
    return result


def keys(call: Call) -> Object:
    found = pairs(call)
    return Items([elements(pair).items[0] for pair in found.items], found.exact)


def values(call: Call) -> Object:
    found = pairs(call)
    return Items([elements(pair).items[1] for pair in found.items], found.exact)


def get(call: Call) -> Object:
    found = call.script.access.index(call.get(0), call.get(1, "key"))
    return call.get(2, "default", default=found) if is_absent(found) else found


def put(call: Call) -> Object:
    call.script.access.put(call.get(0), call.get(1), call.get(2))
    return call.get(0)


def set_default(call: Call) -> Object:
    value = get(call)
    put(call.given(call.get(0), call.get(1), value))
    return value


def update(call: Call) -> Object:
    access = call.script.access
    for source in (*call.args[1:], Record(dict(call.keywords))):
        for pair in (source if isinstance(source, Items) else pairs(call.given(source))).items:
            access.put(call.get(0), key_of(access.index(pair, 0)), access.index(pair, 1))
    return call.get(0)


def to_dict(call: Call) -> Object:
    return update(call.given(Record({}, "dict"), *call.args))
