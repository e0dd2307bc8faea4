"""How much one batch may hold."""

from dataclasses import dataclass
from pathlib import Path

from handrail.core.language import Text
from handrail.testing.inputs.refusal import refusal

_EXCEEDED = Text(
    "The limit of {most:,} {what} is exceeded. Split the work into smaller files and run them one by one.",
    "超过了 {most:,} {what}的上限。请拆成几个较小的文件，分别运行。",
)


@dataclass(frozen=True, slots=True)
class Limit:
    most: int
    what: Text

    def require(self, amount: int, path: Path | None, line: int | None = None) -> None:
        if amount > self.most:
            raise refusal(path, line, _EXCEEDED, most=self.most, what=self.what)


CASE_BYTES = Limit(10_000_000, Text("bytes in a case file", "字节（用例文件）"))
MARKDOWN_LINES = Limit(200_000, Text("lines in a Markdown file", "行（Markdown 文件）"))
GHERKIN_LINES = Limit(100_000, Text("lines in a Gherkin file", "行（Gherkin 文件）"))
YAML_BYTES = Limit(1_000_000, Text("bytes in a YAML file", "字节（YAML 文件）"))
YAML_VALUES = Limit(500_000, Text("values in a YAML file", "个值（YAML 文件）"))
WORKBOOK_BYTES = Limit(50_000_000, Text("bytes in a workbook", "字节（工作簿）"))
UNPACKED_BYTES = Limit(100_000_000, Text("bytes in a workbook's unpacked sheets", "字节（工作簿解压后的工作表）"))
SHEET_ROWS = Limit(100_000, Text("rows in the sheets of a case file", "行（用例文件的工作表）"))
CELLS = Limit(2_000_000, Text("cells in the sheets of a case file", "个单元格（用例文件的工作表）"))
FULL_CASES = Limit(20_000, Text("cases with headings, fields or rows", "条带标题、字段或表格行的用例"))
CASE_TEXT = Limit(
    20_000_000, Text("characters in the cases, with what they repeat", "个字符（全部用例及其重复的内容）")
)
CASES = Limit(100_000, Text("cases", "条用例"))
DATA_BYTES = Limit(50_000_000, Text("bytes in a data file", "字节（数据文件）"))
ROWS = Limit(200_000, Text("data rows", "行数据"))
COLUMNS = Limit(1_000, Text("columns", "列"))
INSTANCES = Limit(200_000, Text("instances (cases × rows)", "个实例（用例数 × 行数）"))
VALUES = Limit(5_000_000, Text("values (instances × columns)", "个值（实例数 × 列数）"))
FILLED_TEXT = Limit(200_000_000, Text("characters in all filled-in instances", "个字符（全部实例填入数据后）"))
