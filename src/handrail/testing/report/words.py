"""The exports' words. The page's own are in `assets/words.json`."""

from handrail.core.language import Text

TO_BE_SUPPLIED = Text("to be supplied", "待补充")
RUN_INCOMPLETE = Text("The run came to its end", "运行完整结束")
RUN_INCOMPLETE_WHY = Text(
    "The run is incomplete: it was interrupted, or a call never settled.",
    "运行不完整：运行被中断，或有调用始终未结束。",
)
OPERANDS = Text("actual {actual}, expected {comparator} {expected}", "实际 {actual}，预期 {comparator} {expected}")

WORDING = Text("Original wording", "原始描述")
PRECONDITIONS = Text("Preconditions", "前置条件")
STEPS = Text("Steps", "测试步骤")
CLEANUP = Text("Clean-up", "清理")
COLUMNS = (Text("No.", "序号"), Text("Action", "操作"), Text("Expectation", "预期结果"))
NONE = Text("None.", "无。")
NO_PLAN = Text("No steps were planned.", "尚未规划步骤。")
EMPTY = Text("(empty)", "（空）")
FINISH_STEP = Text("Complete the step: {step}", "完成该步骤：{step}")
OPTIONAL = Text("{check} (optional)", "{check}（可选）")

SENTENCE = Text("{clause}.", "{clause}。")
WITH_DETAILS = Text("{clause} ({details})", "{clause}（{details}）")
DETAIL = Text("{name}: {value}", "{name}：{value}")
COMMA = Text(", ", "、")
SEMICOLON = Text("; ", "；")

# The first wording whose every blank can be filled is used.
ACTIONS = {
    "request": [Text("Send a {method} request to {url}", "向 {url} 发送 {method} 请求")],
    "navigate": [Text("Open {url}", "打开 {url}")],
    "back": [Text("Go back to the previous page", "返回上一页")],
    "reload": [Text("Reload the page", "刷新页面")],
    "click": [Text("Click {target}", "点击{target}")],
    "double_click": [Text("Double-click {target}", "双击{target}")],
    "right_click": [Text("Right-click {target}", "右键点击{target}")],
    "scroll": [Text("Scroll until {text} is shown", "滚动至显示 {text}")],
    "type": [Text("Type {text} into {target}", "在{target}中输入 {text}")],
    "key": [Text("Press {key} in {target}", "在{target}中按 {key} 键"), Text("Press {key}", "按 {key} 键")],
    "select": [Text("Choose {options} in {target}", "在{target}中选择 {options}")],
    "check": [Text("Tick {target}", "勾选{target}")],
    "uncheck": [Text("Untick {target}", "取消勾选{target}")],
    "hover": [Text("Move the pointer over {target}", "将鼠标悬停在{target}上")],
    "drag": [Text("Drag {target} onto {to}", "将{target}拖到{to}上")],
    "upload": [
        Text("Upload {files} with {target}", "通过{target}上传 {files}"),
        Text("Upload {files}", "上传 {files}"),
    ],
    "wait": [
        Text("Wait until {target} is shown", "等待{target}出现"),
        Text("Wait {seconds} s", "等待 {seconds} 秒"),
        Text("Wait a moment", "稍等片刻"),
    ],
    "tab": [Text("Switch to browser tab {tab}", "切换到第 {tab} 个标签页")],
}
READINGS = {
    "http": [Text("Check the response from {url}", "检查 {url} 的响应")],
    "text": [Text("Read the text of {target}", "查看{target}的文字")],
    "value": [Text("Read the value of {target}", "查看{target}的值")],
    "attribute": [Text("Read the {attribute} attribute of {target}", "查看{target}的 {attribute} 属性")],
    "number": [Text("Read the number in {target}", "查看{target}中的数字")],
    "count": [Text("Count the matches for {target}", "统计{target}的数量")],
    "texts": [Text("Read the text of {target}, for every match", "读取每个{target}的文本")],
    "enabled": [Text("See whether {target} is enabled", "查看{target}是否可用")],
    "disabled": [Text("See whether {target} is disabled", "查看{target}是否被禁用")],
    "visible": [Text("See whether {target} is shown", "查看{target}是否显示")],
    "checked": [Text("See whether {target} is ticked", "查看{target}是否选中")],
    "selected": [Text("Read the choice in {target}", "查看{target}的选项")],
    "notice": [Text("Read the message that appears", "查看弹出的提示")],
    "errors": [Text("Look for error messages", "查看是否有错误提示")],
    "url": [Text("Read the page's address", "查看页面地址")],
    "title": [Text("Read the page's title", "查看页面标题")],
    "dialog": [Text("Read the dialog's message", "查看对话框的内容")],
    "download": [Text("Check the downloaded file", "检查下载的文件")],
}
CHECK_RESULT = Text("Check the result", "检查结果")

DETAILS = {
    "headers": Text("headers", "请求头"),
    "json": Text("JSON body", "JSON 请求体"),
    "form": Text("form", "表单"),
    "body": Text("body", "请求体"),
    "auth": Text("credentials", "认证信息"),
    "dialog": Text("answer to the dialog", "对话框的回应"),
    "dialog_text": Text("text for the dialog", "对话框中输入的文字"),
    "cookies": Text("cookies", "Cookie"),
}

NAMED = Text("the {role} {name}", "{role}{name}")
UNNAMED = Text("the {role}", "{role}")
WITH_TEXT = Text("the {role} with the text {text}", "含有文字{text}的{role}")
AT_SELECTOR = Text("the {role} at {css}", "{role}{css}")
WITHIN = Text("{target} in {within}", "{within}中的{target}")
BESIDE = Text("{target} beside {text}", "{text}旁的{target}")
IF_SHOWN = Text("only if it appears", "仅在其出现时")
NTH = Text("{target} (match {number})", "{target}（第 {number} 个）")
ELEMENT = Text("element", "元素")
ROLES = {
    "alert": Text("alert", "提示"),
    "button": Text("button", "按钮"),
    "cell": Text("cell", "单元格"),
    "checkbox": Text("check box", "复选框"),
    "combobox": Text("drop-down list", "下拉框"),
    "dialog": Text("dialog", "对话框"),
    "form": Text("form", "表单"),
    **dict.fromkeys(("generic", "element"), ELEMENT),
    **dict.fromkeys(("heading", "h1", "h2", "h3", "h4", "h5", "h6"), Text("heading", "标题")),
    "img": Text("picture", "图片"),
    "link": Text("link", "链接"),
    "list": Text("list", "列表"),
    "listbox": Text("list box", "列表框"),
    "listitem": Text("list item", "列表项"),
    "menuitem": Text("menu item", "菜单项"),
    "option": Text("option", "选项"),
    "paragraph": Text("paragraph", "段落"),
    "radio": Text("radio button", "单选按钮"),
    "row": Text("row", "行"),
    "searchbox": Text("search box", "搜索框"),
    "slider": Text("slider", "滑块"),
    "spinbutton": Text("number box", "数字输入框"),
    "status": Text("status message", "状态消息"),
    "switch": Text("switch", "开关"),
    "tab": Text("tab", "选项卡"),
    "table": Text("table", "表格"),
    "textbox": Text("text box", "输入框"),
}
