"""What teams call the parts of a case. A name only adds meaning: words under an unknown one stay in their case."""

import re
from functools import lru_cache
from typing import Literal

Role = Literal["id", "number", "title", "summary", "tags", "precondition", "data", "steps", "expected", "detail"]
"""A `number` may count cases or steps, and a `summary` may describe either."""

CORE: tuple[Role, ...] = ("steps", "expected")

_TEST = r"(?:test|case|tc|scenario|script|测试|用例|案例|场景){0,3}"
# Matched against a name in lower case, with no spaces or punctuation.
_NAMES: dict[Role, str] = {
    "expected": (
        r"(?:steps?|步骤)?(?:expect(?:ed|s|ations?)?|预期|期望|期待|预计)(?:的|final|system|ui|api)?"
        r"(?:results?|outcomes?|outputs?|behaviou?rs?|responses?|结果|输出|效果|行为|表现|响应|现象)?|expres(?:ults?)?"
        r"|(?:required|desired|intended|anticipated)(?:results?|outcomes?|outputs?|behaviou?rs?)"
        r"|(?:pass|passfail|acceptance|success)criteria|verif(?:y|ications?)(?:points?|steps)?|validations?|assert(?:ions?)?"
        r"|checkpoints?|验证(?:点|要点|项|结果|标准)?|检查点|校验点|断言|(?:通过|验收|判定|成功)(?:标准|准则|条件)"
    ),
    "steps": (
        r"(?:main|detailed|manual|execution|user|repro|reproduction|详细|具体|操作|执行|复现|重现|验证)?"
        r"(?:steps?|actions?|procedures?|步骤)(?:to(?:reproduce|execute|test|perform|follow|beexecuted)|details?|descriptions?"
        r"|action|performed|描述|说明|详情|内容)?|howtotest|(?:执行)?操作(?:描述|说明|过程|流程)?|(?:(?<=测试)|执行)(?:过程|流程|方法)"
        r"|(?:(?<=test)|main|basic)flow"
    ),
    "precondition": (
        r"pre(?:conditions?|requisites?|reqs?|requirements?)|setup|assumptions?|background|(?:start|starting|initial)state"
        r"|environments?(?:setup)?|(?:前置|前提|预置|先决|初始|预设)(?:条件|步骤)?|环境(?:准备|要求|信息)?|准备(?:工作)?"
    ),
    "data": r"(?:inputs?)?data|inputs?(?:values?)?|accounts?|credentials|(?:输入)?数据|输入(?:参数|值)?|账号",
    "id": r"id|key|identifier|编号|标识符?|(?<=[a-z例])(?<!step)(?:no|number|num|序号|号)",
    "number": r"(?:s|sl|sr|serial)?(?:no|number|num)|sn|序号",
    "title": r"title|name|(?<=[a-z])(?<!test)s?|标题|名称|名|(?<=[例景])|(?<=测试)(?:点|项|项目|内容|子项)",
    "summary": r"summary|desc(?:ription)?|objectives?|purpose|goal|描述|说明|概述|摘要|目的|目标",
    "tags": (
        r"tags?|labels?|keywords?|priority|type|category|(?:sub)?module(?:name)?|suite|section|component|feature"
        r"|标签|关键[词字]|优先级别?|级别|等级|重要(?:程度|级别)|类型|(?:所属|功能|子)?模块(?:名称)?"
    ),
    "detail": (
        r"actual(?:results?|outcomes?|outputs?|behaviou?r)?|status|results?|passfail|notes?|comments?|remarks?|severity"
        r"|post(?:conditions?)|cleanup|teardown|author|tester|date|version|file|seed|references?|requirements?"
        r"|(?:created|executed|reviewed|tested|designed)(?:by|on|date)|screenshots?|evidence"
        r"|实际(?:结果|情况|输出)?|状态|(?:执行)?结果|备注|后置条件|清理|(?:执行|编写|创建|负责)人|人员|日期|版本|截图|相关需求"
    ),
}
_ROLES = {role: re.compile(f"{_TEST}(?:{names})") for role, names in _NAMES.items()}
# A column's name is known to be a name, so a word in it is enough.
_COLUMNS: dict[Role, re.Pattern[str]] = {
    "detail": re.compile("actual|实际|bug|defect|缺陷|requirement|需求|shared|automat|status$"),
    "expected": re.compile("expect|预期|期望|期待|^then$"),
    "precondition": re.compile("precondition|prerequisite|前置|前提|^given$"),
    "steps": re.compile("step|步骤|^when$"),
    "id": re.compile("(?:case|tc|用例).*(?:id|编号)"),
    "title": re.compile(
        "title|标题|(?:case|scenario|用例|场景).*(?:name|名称)|(?:testcases?|测试用例)$|^(?:test|check|功能点|检查项|验证项)$"
    ),
    "summary": re.compile("description|scenario|objective|描述|场景"),
}
_OF_THE_FILE = (
    "test(?:ing|s)?|cases?|app(?:lication)?|project|document|general|additional|important|execution|results?|table|of|and"
    "|in|out|测试|用例|项目|文档|系统|执行|结果|验收|与|及|和"
)
_ABOUT_THE_CASES = re.compile(
    f"(?:{_OF_THE_FILE})*(?:(?:overview|introduction|scope|contents|summary|notes?|legend|template|environment|setup"
    "|conventions?|glossary|signoff|revisionhistory|coverage|traceability|matrix|risks?|(?:entry|exit|pass|success)criteria"
    "|howto(?:run|use)|references|appendix|strategy|conclusion|instructions|cleanup|data|report|plan|schedule|tracker"
    f"|概述|简介|范围|目录|总结|汇总|统计|说明|注意事项|模板|环境|约定|术语|修订记录|风险|附录|结论|报告|标准|计划)(?:{_OF_THE_FILE})*){{1,3}}"
)

_SIMPLIFIED = str.maketrans(
    "測試驟預結編號標題條稱場驗證優級執環備註實際說據輸組類總",
    "测试骤预结编号标题条称场验证优级执环备注实际说据输组类总",
)
_NUMBERING = re.compile(r"^\W*(?:\d+(?:\.\d+)*|[一二三四五六七八九十]+(?=[、.．)）]))")
_ASIDE = re.compile(r"[(（].*?[)）]")
_ID = r"[A-Z][A-Za-z0-9]*(?:[-_.][^\W_]+)*?[-_.]\d+(?:[-_.]\d+)*[a-zA-Z]?|[A-Z]+\d+(?:[-_.]\d+)*[a-z]?"
_END = r"(?![A-Za-z0-9_]|[-.][A-Za-z0-9])"
_NAMED = re.compile(
    r"(?i:test[ _-]?case|test scenario|test|case|scenario|tc|测试用例|测试场景|测试案例|用例|场景|案例|测试)"
    rf"(?:[ :：#_-]*(?P<code>{_ID}){_END}|"
    rf"[ #_-]*(?:\d+(?:[-.]\d+)*[a-zA-Z]?{_END}|[一二三四五六七八九十]+(?!\w)|(?<![a-zA-Z])[A-Z](?=[:：]| [-–—] |$)))"
)
_CODE = re.compile(rf"(?:{_ID}){_END}")
_TEST_CODE = re.compile(r"(?<![A-Z])[A-Z]?TC(?![a-z])|^T[-_]?\d|TEST|CASE|UAT|E2E")
_OUTLINE_NUMBER = re.compile(r"\d+(?:\.\d+)*(?=[.、．)\s]|[^\x00-\x7f])")
_DEFECT = re.compile(
    r"(?:bugs?|def(?:ects?)?|缺陷)[ _#-]*(?:\d|id\b|no\b|title|report|list|编号|标题|报告|列表|记录|$)", re.IGNORECASE
)
_TEMPLATE = re.compile(
    r"(?:case|report|reporting) (?:template|format)|(?:用例|报告)(?:模板|格式)|^\W*(?:template|模板)\W*$", re.IGNORECASE
)
_GAP = " \t:：.、．-–—|)]】）"

_CHECKING = re.compile(
    r"\b(?:should|must|verif\w+|check\w*|confirm\w*|ensure\w*|expect\w*|assert\w*|is|are|has|have|shows?|says?|reads?"
    r"|contains?|appears?|displays?|returns?|can|cannot|see)\b|[.;!?] +\S|->"
    r"|[→。；，应]|验证|检查|确认|显示|提示|成功|失败|跳转",
    re.IGNORECASE,
)
_INLINE_EXPECTATION = re.compile(r"(?:expect(?:ed|s)?(?: results?)?|(?:预期|期望)(?:结果)?)[:：]", re.IGNORECASE)
_OPENING = re.compile(
    r"(?:open|go|navigate|visit|launch|search|log ?in|sign in)\b|打开|进入|访问|搜索|登录", re.IGNORECASE
)
_FOLLOWING_ON = re.compile(r"(?:click|press|tap|enter|type|fill|select|choose|submit)\b|点击|单击|输入|填写|选择", re.I)


@lru_cache(maxsize=4096)
def role_of(name: str) -> Role | None:
    """Of a label or a heading, which must be the name and nothing else."""
    if len(name) > 60 or is_code(name.strip()):
        return None
    if name.strip() == "#":
        return "number"
    if re.search("pass ?/ ?fail(?! criteria)", name, re.IGNORECASE):
        return "detail"
    spelled = _bare(name).replace("#", "no" if name.endswith("#") else "")
    # A name may be given in both languages, or be two names, as in "Steps / Input".
    for part in (spelled, *re.split(r"[/&与及和]| and |(?<=[一-鿿]) +(?=[A-Za-z]{3})", spelled)[:1]):
        key = _key(part)
        if role := next((role for role, names in _ROLES.items() if key and names.fullmatch(key)), None):
            return role
    return None


def role_of_column(name: str) -> Role | None:
    if len(name) > 80:
        return None
    # TestRail writes "Steps (Expected Result)".
    inner = re.fullmatch(r"Steps \((.+)\)", name)
    if inner:
        return role_of(inner[1]) if role_of(inner[1]) in CORE else "detail"
    key = _key(_ASIDE.sub("", name))
    words = _COLUMNS if len(key.encode()) < 34 and not re.search("[，。,]", name) else {}
    return role_of(name) or next((role for role, word in words.items() if word.search(key)), None)


def _bare(name: str) -> str:
    return _ASIDE.sub("", _NUMBERING.sub("", name))


def _key(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name.casefold()).translate(_SIMPLIFIED)


def is_about_the_cases(heading: str) -> bool:
    """Whether a section sets the scene, as "Environment" and "Overview" do."""
    if is_named_as_a_case(heading):
        return False
    scene = ("precondition", "data", "summary", "detail")
    return role_of(heading) in scene or (len(heading) < 50 and bool(_ABOUT_THE_CASES.fullmatch(_key(_bare(heading)))))


def heads_notes(heading: str) -> bool:
    """Whether it is a "Notes" heading. Our refusals tell people to put whatever is no case under one."""
    return bool(re.fullmatch(f"(?:{_OF_THE_FILE})*(?:notes|备注|说明|注意事项)", _key(_bare(heading))))


def may_explain_the_file(heading: str) -> bool:
    """As "How to use this list" does, though a case might have such a title too."""
    return bool(re.search(r"template|how to|format|legend|guide|模板|格式|说明|规范", heading, re.IGNORECASE))


def is_a_template(heading: str) -> bool:
    return bool(_TEMPLATE.search(heading))


def is_a_defect(name: str) -> bool:
    """Whether it names a bug report, which has steps and an expected result too but is no case."""
    return bool(_DEFECT.match(_unnumbered(name)))


def is_code(text: str) -> bool:
    return bool(_CODE.fullmatch(text) or _NAMED.fullmatch(text))


def is_named_as_a_case(heading: str) -> bool:
    """As "Test Case 3", "用例一" and "TC-LOGIN-01" are, and "REQ-3" is not."""
    words = _unnumbered(heading)
    return bool(_NAMED.match(words) or ((code := _CODE.match(words)) and _TEST_CODE.search(code[0])))


def names_several_cases(heading: str) -> bool:
    """As "Negative tests" does. Chinese has no plural to tell by."""
    return bool(re.search(r"(?:\b|test)(?:tests|cases|scenarios)\W*$", _bare(heading), re.IGNORECASE))


def id_and_title(heading: str) -> tuple[str, str]:
    words = _unnumbered(heading)
    if found := _CODE.match(words):
        return found[0], words[found.end() :].lstrip(_GAP)
    if found := _NAMED.match(words):
        is_one_word = not re.search(r"[\s:：#]", found[0]) and found[0].isascii()
        return found[0] if is_one_word else found["code"] or found[0], words[found.end() :].lstrip(_GAP)
    number = _OUTLINE_NUMBER.match(heading)
    return (number[0], heading[number.end() :].lstrip(_GAP)) if number else ("", heading)


def normal_id(id: str) -> str:
    """One spelling for "Test Case 1", "TC-01" and "tc_1"."""
    return "-".join(re.findall(r"[^\W\d_]+|[1-9]\d*|0\b", re.sub("test[ _-]?case", "tc", id.casefold())))


def _unnumbered(heading: str) -> str:
    return re.sub(r"^\W*(?:\d+(?:\.\d+)*[.、．)\s]\W*)?", "", heading)


def states_an_outcome(sentence: str) -> bool:
    return bool(_CHECKING.search(sentence))


def demands_an_outcome(sentence: str) -> bool:
    """More narrowly than `states_an_outcome`, which most explanations do too."""
    return bool(re.search(r"\b(?:should|must|verify|expect\w*)\b|->|→|应(?!用)|预期|期望|返回|提示", sentence, re.I))


def split_expectation(step: str) -> list[str]:
    """A step, and its expectation if that follows on the same line."""
    return _INLINE_EXPECTATION.split(step, maxsplit=1)


def is_a_whole_case(sentence: str) -> bool:
    """It does something, and then says what should be true."""
    first, *others = re.split(r"[.;,] +|[。；，]|(?=→|->)", sentence)
    return bool(first) and any(map(states_an_outcome, others))


def starts_with_an_action(sentence: str) -> bool:
    return bool(_OPENING.match(sentence) or _FOLLOWING_ON.match(sentence))


def follows_on(sentence: str) -> bool:
    """Whether it works on a page that something else opened."""
    return bool(_FOLLOWING_ON.match(sentence))


def opens_a_page(sentence: str) -> bool:
    return bool(_OPENING.match(sentence))


def is_a_first_step(sentence: str) -> bool:
    return bool(_OPENING.match(sentence)) and not states_an_outcome(sentence)


def is_a_bare_check(sentence: str) -> bool:
    return bool(re.match(r"(?:verify|check|confirm|expect|assert)\b|验证|检查|确认", sentence, re.IGNORECASE))


def is_a_bare_step(sentence: str) -> bool:
    """Such as "Click Save", which needs a step before it and checks nothing."""
    return bool(_FOLLOWING_ON.match(sentence)) and not states_an_outcome(sentence)
