"""The words that command lines, tools and APIs share, and what a name made of them says."""

import re
from collections.abc import Iterable, Sequence

from handrail.core.effects import Hazard


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


DESTROYS = vocabulary("""
    delete del destroy drop purge wipe erase truncate terminate nuke teardown deprovision decommission obliterate
    expunge rm rmr rb rmdir remove deregister revoke flush prune undeploy unpublish trash shred yank 删除 销毁 清空
""")
LOOKS = vocabulary("""
    list ls get show describe read view cat find search grep lookup fetch head tail log logs status info inspect
    explain help man doc docs diff plan preview check validate verify lint test tests count stat tree watch why which
    analyze analyse suggest estimate compare simulate completion
""")
MAKES = vocabulary("""
    add create new init generate gen make install write save store put append insert set update edit send post comment
    commit build start stop restart open enable restore undo cancel undelete recover
""")
RUNS = vocabulary(
    "run exec execute eval evaluate shell ssh console terminal process bash sh cmd command repl script spawn"
)

_ALSO_NOUNS = vocabulary("list view log logs doc docs store post comment plan set tree search check")
_FIRST_NOUNS = vocabulary("trash archive transfer refund roll ban")
_DATABASES = vocabulary("db database table schema collection keyspace index indice record row data document migrate")
_INFRASTRUCTURE = vocabulary("""
    cluster stack deployment environment instance server vm droplet bucket volume infra node service namespace pod
    disk machine snapshot destroy teardown terminate deprovision decommission nuke
""")
_STORED = (
    _DATABASES
    | _INFRASTRUCTURE
    | vocabulary("""
    all everything queue topic stream secret vault store storage backup repo repository project branch account
    device factory trash mailbox history graph memory key
""")
)
_CREDENTIALS = vocabulary("key secret token credential password certificate cert")
_ACCESS = _CREDENTIALS | vocabulary("user member account policy role permission protection domain mfa")
_MILDER = {
    "reset clear empty clean cleanup unset forget discard uninstall unregister disable recreate reinit reinitialize "
    "overwrite drain evict shutdown rotate": _STORED
    | vocabulary("offset message mail inbox sheet calendar object state"),
    "disable deactivate suspend ban detach disassociate dissociate unset unlink": _ACCESS
    | vocabulary("address volume disk versioning trail encryption env variable addon"),
    "roll rotate regenerate reset expire invalidate": _CREDENTIALS,
    "cancel refund void unsubscribe": vocabulary("subscription order invoice payment charge booking reservation"),
    "restore rollback revert": vocabulary("db database table backup snapshot deployment cluster"),
    "archive transfer untag": vocabulary("repo repository project channel flag feature account domain image"),
    "stop kill poweroff halt reboot deallocate suspend rebuild reimage": vocabulary("instance vm droplet cluster"),
}
"""Verbs that are as often said of a screen or a setting, with the words beside which they do harm."""
MILD = vocabulary(" ".join(_MILDER))

_REMADE = vocabulary("""
    cache tmp temp dependency dep toolchain completion breakpoint highlight selection cookie lock reaction watcher
    listener background bg css unused import whitespace line text tab browser element migrations worktree venv todo
    drag coverage alias plugin extension
""")
_ATTACHED = vocabulary("""
    package pkg addon component module reference config setting hook filter label assignee reviewer duplicate log
""")
"""Taking one of these off something loses nothing. Deleting the thing itself does."""
_TAKES_OFF = vocabulary("remove rm drop prune flush clear clean cleanup reset unset uninstall disable unlink")
_FUSED = re.compile(
    r"(?!un)(\w{2,})(delete|destroy|purge|remove)|(delete|destroy|purge|remove|flush|wipe)(?!e?[drs]$|ing$|ers?$)(\w+)"
    r"|(drop|del|rm|clear|reset)(all|db|database|table|index|user|bucket)|(\w{3,})(data)"
)
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|删除|销毁|清空")


def words_of(name: str) -> list[str]:
    """`DeleteDBInstance`, `db:drop`, `delete_queue` and `batchdelete`, each as its words."""
    words: list[str] = []
    for word in map(str.lower, _WORD.findall(name[:200])):
        fused = _FUSED.fullmatch(word)
        words += filter(None, fused.groups()) if fused else [word]
    return words


def has_noun(nouns: frozenset[str], words: Iterable[str]) -> bool:
    return any(word in nouns or word.removesuffix("s") in nouns or re.sub("ies$", "y", word) in nouns for word in words)


def leading_verb(words: Sequence[str]) -> str:
    """The verb that decides: `get_delete_status` looks, while `list_delete` and `log_drop` end in what they do."""
    verbs = [word for word in words if word in DESTROYS or word in MILD or word in LOOKS or word in MAKES]
    is_noun_first = len(verbs) == 2 and (
        verbs[0] in _FIRST_NOUNS or (verbs[0] in _ALSO_NOUNS and words[-1] in DESTROYS | {"clear"})
    )
    return verbs[-1] if is_noun_first else next(iter(verbs), "")


def hazard_of(verb: str, words: Sequence[str]) -> Hazard | None:
    """The harm in the verb, given the words around it. None for what a tool can make again."""
    harms = (has_noun(nouns, words) for verbs, nouns in _MILDER.items() if verb in MILD and verb in verbs.split())
    if not (verb in DESTROYS or any(harms)):
        return None
    is_replaceable = has_noun(_REMADE, words) or (verb in _TAKES_OFF and has_noun(_ATTACHED, words))
    if is_replaceable and not has_noun(_STORED - {"all", "store", "data", "node", "key", verb}, words):
        return None
    if has_noun(_INFRASTRUCTURE, words) and not has_noun(_DATABASES, words):
        return "infrastructure-mutation"
    return "database-destruction" if has_noun(_DATABASES, words) else "remote-delete"


def names_stored_data(name: str) -> bool:
    return has_noun(_STORED, words_of(name))


def empties_a_database(name: str) -> bool:
    """For the name of a task or a switch, such as `db:reset` or `--drop-tables`. A test's database is scratch."""
    words = words_of(name)
    is_named = has_noun(vocabulary("db database table"), words) and not has_noun(vocabulary("test e2e"), words)
    return is_named and leading_verb(words) in DESTROYS | {"reset", "recreate", "clear", "empty"}


def hazard_in(name: str) -> Hazard | None:
    words = words_of(name)
    return hazard_of(leading_verb(words), words)
