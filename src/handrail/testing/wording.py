"""What a sentence in English or Chinese claims, as far as a program can tell: a value, and how it may be compared."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from handrail.testing.assertions.numerals import NUMERAL, Number, numeral_value
from handrail.testing.engine.origins import URL
from handrail.testing.secrets.vault import REFERENCE

Comparator = Literal[
    "eq", "neq", "contains", "not_contains", "starts_with", "ends_with", "matches", "gt", "gte", "lt", "lte", "range",
    "exists", "one_of", "has_item", "lacks_item", "sorted", "schema",
]  # fmt: skip

QUOTED = re.compile(r""""[^"\n]*"|“[^”\n]*”|「[^」\n]*」|‘[^’\n]*’|`[^`\n]+`|(?<![a-zA-Z\d])'[^'\n]*'(?![a-zA-Z\d])""")
_QUOTES = ('""', "“”", "「」", "‘’", "``", "''")

NEGATIVE: frozenset[Comparator] = frozenset({"neq", "not_contains", "lacks_item"})


def _cue(english: str, other: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{english})\b|{other}", re.IGNORECASE | re.ASCII)


# The first that is found decides, since "greater than or equal" also holds "greater".
_ORDERS: dict[Comparator, re.Pattern[str]] = {
    "range": _cue("between|range|about|approximately", "±|之间|介于|范围|大约"),
    "gte": _cue("at least|greater than or equal", ">=|≥|至少|大于或?等于"),
    "lte": _cue("at most|within|up to|less than or equal", "<=|≤|[至最]多|小于或?等于"),
    "gt": _cue(
        r"more|greater|larger|higher|(?<!no )longer|above|over|exceeds?|increase[sd]?", ">|[大多高]于|超过|增加"
    ),
    "lt": _cue(r"less|fewer|smaller|lower|shorter|below|under|decrease[sd]?", "<|[小少低]于|减少"),
}
_DENIED: dict[Comparator, Comparator] = {"gt": "lte", "lt": "gte", "gte": "lt", "lte": "gt"}
_ORDERS_BEHIND: dict[Comparator, re.Pattern[str]] = {
    "gte": _cue("or (?:more|greater|higher)", "以上"),
    "lte": _cue("or (?:less|fewer|lower)", "以[下内]"),
}
_HOLDS = _cue(
    r"contain\w*|includ\w*|show\w*|mention\w*|display\w*|appear\w*|list(?:s|ed)|ha(?:s|ve)|says?|sees?|among",
    "包含|包括|含|显示|出现|提示|(?<!所)有|看到",
)
_LOOSER: dict[Comparator, re.Pattern[str]] = {
    "contains": _HOLDS,
    "has_item": _HOLDS,
    "starts_with": _cue(r"start\w*|begin\w*|prefix", "开头|开始|前缀"),
    "ends_with": _cue(r"end(?:s|ing)?|suffix", "结尾|结束|后缀"),
    "matches": _cue(r"match\w*|pattern|regex\w*", "匹配|正则"),
    "one_of": _cue("one of|either|or", "之一|或"),
    "sorted": _cue(r"sort\w*|order\w*|ascending|descending|(?:newest|oldest) first", "排序|排列|[升降顺倒]序"),
    "schema": _cue("schema", "结构"),
    "exists": _cue(
        r"exists?|there|present|absent|ha(?:s|ve)|contain\w*|includ\w*|returns?|field", "存在|有|包含|返回|字段"
    ),
}
_NOT = _cue(
    "not(?! found)|no|never|none|cannot|absent|hidden|invisible|gone|unchecked|unticked|other than|"
    r"disappear\w*|differ\w*",
    # In 未关闭 (open) or 无效 (invalid), the character is part of a word.
    "n't|!=|≠|不[是为等包含显存出再应能可会在到见得少多提返允被勾选]|没|无(?![效线论])"
    "|未被?(?:显示|出现|找到|选中|勾选|包含|返回)|非空|消失|隐藏",
)
_IS = r"\b(?:is|are|be|equals?|reads?|returns?|exactly|only|not|to)|n't|=|:|：|为|是|等于|返回|只有|仅有|共有?|恰好有?"
_LINKED = re.compile(
    rf"(?:{'|'.join([_IS, r'than', _HOLDS.pattern, *(cue.pattern for cue in _ORDERS.values())])})\s*$", re.I | re.ASCII
)
_CLAUSE_END = re.compile(r"[。；;，、\n]|[.,]\s|\s(?:and|then|but)\s|并|且|时")

_OR = _cue("or(?! (?:more|less|fewer|greater|higher|lower|equal))", "或(?!等于)")
_EXACTLY = _cue("exactly|only|just", "恰好|[只仅]有")
_GIVEN = _cue(
    r"(?:user(?: ?name)?|password|account|address|token|whose \w+)(?= ?$)", "(?:用户名?|密码|账号|地址|令牌) ?$"
)
_NONE = re.compile(r"\W*(?:(?:check |verify )?that )?(?:(?:no|none|nothing)\b|没有)", re.IGNORECASE)
_CHANGE = _cue(r"differ\w*|changes?|changed", "不同|变化|改变")
_DENIAL = _cue("not|no|never|cannot", "n't|!=|≠|不(?![同变])|没|未[改变发]")

ONLY = _cue("nothing (?:else|but|other than)|no others?|only", "没有(?:其[他它]|别的)|[只仅]有")
_DISABLED = _cue(r"disabled|gr[ae]yed|inactive", "禁用|置灰|灰色")
_ENABLED = _cue("enabled|clickable", "启用|可用|可以?点击")
EMPTY = _cue("empty|blank|nothing", "空")
BLANK = re.compile(r"""(?:\b(?:is|be|equals?) |[为是] ?)(?:""|“”)?(?:[.,;。，； ]|$)""", re.MULTILINE)
"""What an empty data value leaves of "is ${value}"."""
TOLERANCE = re.compile(
    rf"(?:±|\+/?-|plus or minus|give or take|tolerance|误差|容差|偏差|正负)\D{{0,8}}?({NUMERAL.pattern})",
    re.I | re.ASCII,
)
EVERY = _cue("every|each|all", "每|所有|全部")
DESCENDING = _cue(
    r"descending|decreasing|reverse|(?:newest|latest|largest|highest|most \w+) first"
    r"|(?:high|new|large|big|late|Z)\w* to",
    "[降倒]序|[从由][大高新多贵晚]到",
)
ASCENDING = _cue(
    r"ascending|increasing|(?:oldest|earliest|smallest|lowest|cheapest) first"
    r"|(?:low|old|small|cheap|earl)\w* to|A to Z",
    "[升正]序|[从由][小低旧少早]到",
)
CONDITION = _cue("if|any|may|might|sometimes|in case", "如果|如有|若|可能|有时")
VERIFIES = _cue(
    r"check\w*|verif\w*|confirm\w*|ensure|expect\w*|see|look|read|should", "检查|验证|确认|核对|查看|读取|应"
)
WAIT = _cue(r"wait\w*|pause", "等")
KIND_OF_ELEMENT = _cue(
    "button|link|box|field|input|heading|tab|dialog|option|menu|row", "按钮|链接|框|标题|标签|选项|菜单|行"
)
OPTIONAL = _cue(r"optional\w*|warn\w*|nice to have", "可选|警告|非必")
RELATES = _cue(
    r"same|match\w*|equal\w*|agree\w*|before|after|earlier|previous\w*|than|(?:un)?change\w*|differ\w*|(?:in|de)crease\w*"
    "|more|less|fewer|plus|minus|by",
    "[加减多少]了? ?[\\d一二两三]|一致|相同|相等|一样|等于|之前|之后|不变|不同|变化|增加|减少|比|[大小多少]于",
)


@dataclass(frozen=True, slots=True)
class Claim:
    value: str | Number | None
    """The quoted text or the number that the sentence says something is, if it ends in one."""
    phrase: str
    """The words that say how it compares."""
    behind: str = ""

    @property
    def is_negative(self) -> bool:
        return not self._bound and bool(_NOT.search(self.phrase))

    @property
    def comparators(self) -> set[Comparator]:
        """Those that are at least as strict as the words."""
        # They depend on the value's type alone, so every data row has the same.
        return set(
            _comparators(Claim(self.value if self.value is None else type(self.value)(), self.phrase, self.behind))
        )

    def _allowed(self) -> set[Comparator]:
        if self._bound:
            return {self._bound}
        looser = {name for name, cue in _LOOSER.items() if cue.search(f"{self.phrase} {self.behind}")}
        order = {one for one in [order_in(self.phrase)] if one and self.value is None}
        if self.is_negative:
            return set(NEGATIVE - {"neq"} if "contains" in looser else NEGATIVE) | (looser & {"exists"}) | order
        return {"eq", *looser, *order}

    @property
    def _bound(self) -> Comparator | None:
        """The order that the words next to the number state. In "the total above is 5" there is none."""
        if not isinstance(self.value, Number):
            return None
        behind = next((name for name, cue in _ORDERS_BEHIND.items() if cue.search(self.behind)), None)
        is_linked = re.search(r"(?:\b(?:is|are|be|equals?)|为|是)\s*$", self.phrase)
        return behind or (None if is_linked else order_in(self.phrase))


@lru_cache(maxsize=256)
def _comparators(claim: Claim) -> frozenset[Comparator]:
    return frozenset(claim._allowed())


def order_in(words: str) -> Comparator | None:
    """To be "not more than" is to be "at most"."""
    order = next((name for name, cue in _ORDERS.items() if cue.search(words)), None)
    return _DENIED.get(order) if order and _DENIAL.search(words) else order


def state_in(sentence: str) -> Literal["enabled", "disabled"] | None:
    words = unquoted(sentence)
    return "disabled" if _DISABLED.search(words) else "enabled" if _ENABLED.search(words) else None


def difference_in(sentence: str) -> Number | None:
    """The 1 of "one more than before", or the -2 of "减少 2"."""
    words, up, down = (
        unquoted(sentence),
        "more|greater|higher|larger|plus|increas|grow|up|加|多",
        "less|fewer|lower|smaller|minus|decreas|drop|down|减|少",
    )
    found = re.search(
        rf"(?:\bby|plus|minus|[加多减少]了?)\s*\D?({NUMERAL.pattern})|({NUMERAL.pattern})(?: \w+)? (?:{up}|{down})",
        words,
        re.I | re.ASCII,
    )
    if found is None or order_in(words) in ("gte", "lte"):
        return None
    return numeral_value(found[1] or found[2]) * (-1 if re.search(down, words, re.IGNORECASE) else 1)


def tolerances_in(text: str) -> set[Number]:
    return set(map(numeral_value, TOLERANCE.findall(text)))


@lru_cache(maxsize=256)
def claim_of(sentence: str, literal: str = "") -> Claim:
    """`literal` is the text that the sentence is thought to speak of. It may hold quotes, or words such as "not"."""
    sentence = sentence.strip().rstrip(".。")
    words = unquoted(sentence.replace(literal, " ") if re.search(r"[^\d.,-]", literal) else sentence)
    if is_an_inventory(sentence):
        return Claim(None, "")
    if _OR.search(words) and not _NOT.search(words):  # To show one of the alternatives is enough.
        return Claim(None, words)
    quoted = next((form for form in quoted_forms(literal) if sentence.endswith(form)), None)
    quoted = quoted or next((one[0] for one in QUOTED.finditer(sentence) if one.end() == len(sentence)), None)
    if quoted and (claim := claim_at(sentence, len(sentence) - len(quoted), len(sentence), quoted[1:-1])):
        return claim
    for number in reversed(list(NUMERAL.finditer(words))):
        if claim := claim_at(words, *number.span(), numeral_value(number[0])):
            return claim
    return Claim(None, _CLAUSE_END.split(words.replace(" and ", " "))[-1])


def is_an_inventory(sentence: str) -> bool:
    """As in: it has only "Tea" and "Rice"."""
    return len(quotations(sentence)) > 1 and bool(ONLY.search(unquoted(sentence)))


def relation_in(sentence: str) -> set[Comparator]:
    """How a sentence lets one reading be compared with another."""
    words = unquoted(sentence)
    if order := order_in(words):
        return {order}
    if bool(_CHANGE.search(words)) != bool(_DENIAL.search(words)):
        return {"not_contains", "lacks_item"} if re.search("contain|includ|包含", words) else {"neq"}
    # A reading is no pattern: as one, "Tea" would match "Teapot".
    return {"eq", *(Claim(None, words).comparators - NEGATIVE - {"matches"})}


def claim_at(text: str, start: int, end: int, value: str | Number) -> Claim | None:
    """What the text says of the value that stands there, if it says that anything is, holds or exceeds it."""
    before = _CLAUSE_END.split(unquoted(text[max(start - 200, 0) : start]).rstrip("\"'`“「‘$€£¥"))[-1]
    if (near := _link_in(before)) is None:
        return None
    return Claim(value, near, _CLAUSE_END.split(unquoted(text[end : end + 24].lstrip("\"'`”」’")))[0])


@lru_cache(maxsize=256)
def _link_in(before: str) -> str | None:
    if not _LINKED.search(before):
        return None
    reach = 4 + 2 * before.rstrip().endswith("than") + 4 * before.rstrip().endswith("equal to")
    near = " ".join(before.split()[-reach:]) if before.rstrip()[-1].isascii() else before.rstrip()[-6:]
    if order_in(near) and _NONE.match(before):  # "No plan on the page costs more than 25."
        near = f"no {near}"
    return near


def loosely_allows(text: str, comparator: Comparator) -> bool:
    """Whether words that call for this comparator stand anywhere in the text."""
    cues = [table[comparator] for table in (_LOOSER, _ORDERS, _ORDERS_BEHIND) if comparator in table]
    cues += [_ORDERS[denied] for denied, meant in _DENIED.items() if meant == comparator]
    cues += [_NOT, _DENIAL, _CHANGE] * (comparator in NEGATIVE)
    return comparator == "eq" or any(cue.search(text) for cue in cues)


@lru_cache(maxsize=256)
def unquoted(text: str) -> str:
    return URL.sub(" ", REFERENCE.sub("secret", QUOTED.sub(" ", text)))


def quotations(text: str) -> list[str]:
    return [found[1:-1] for found in QUOTED.findall(text) if found[1:-1].strip()]


def quoted_forms(literal: str) -> list[str]:
    return [f"{opening}{literal}{closing}" for opening, closing in map(tuple, _QUOTES)]


def stated_numbers(text: str) -> list[Number]:
    """Those that the text says something is. One in words counts after "exactly", since 有一个 is just "a"."""
    words = unquoted(text)
    claims = ((one, claim_at(words, *one.span(), 0)) for one in NUMERAL.finditer(words))
    return [
        numeral_value(one[0])
        for one, claim in claims
        if claim and (one[0][-1].isdigit() or _EXACTLY.search(claim.phrase))
    ]


def likely_expectations(text: str) -> list[str]:
    """The values that end a clause such as "the name is Tea". Some turn out to be inputs."""
    value = rf"(?:{QUOTED.pattern}|\$\{{[^{{}}]*\}}|[\w.-]*\w)"
    link, end = r"(?:\b(?:is|are|be|contains?|equals?) |(?<![作因])为|是|包含)", r"[.,;]?\s*$|[.,;]\s|[。，；]| and "
    found = re.finditer(rf"{link} ?({value})(?={end})", text, re.MULTILINE)
    return [
        one[1].strip("".join(_QUOTES))
        for one in found
        if not _GIVEN.search(text[max(one.start() - 24, 0) : one.start()])
    ]
