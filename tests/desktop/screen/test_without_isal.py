import io
import sys

from PIL import Image

from handrail.desktop.screen.picture import _png


def test_a_png_is_written_where_isal_has_no_wheel(monkeypatch):
    monkeypatch.setitem(sys.modules, "isal", None)
    picture = Image.open(io.BytesIO(_png(2, 1, iter([b"\0", bytes([1, 2, 3, 4, 5, 6])]))))
    assert (picture.size, picture.tobytes()) == ((2, 1), bytes([1, 2, 3, 4, 5, 6]))
