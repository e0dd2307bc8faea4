"""Testing's own places in the page."""

from handrail.core.language import Text
from handrail.core.views import Place

DETAIL = Place("sidebar", "test", Text("Test", "测试"))
LIVE = Place("window", "live", Text("Live view", "实时画面"))
SETTINGS = Place("settings", "testing", Text("Testing", "测试"))
