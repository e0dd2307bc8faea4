import base64
import io
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from handrail.desktop.screen import Frame, Picture, Rect, ScreenError


def picture_of(image, x=0, y=0):
    return Picture(Rect(x, y, *image.size), image.tobytes("raw", "BGRX"))


def noise(width, height):
    return Image.frombytes("RGB", (width, height), random.Random(1).randbytes(width * height * 3))


@given(st.integers(1, 70), st.integers(1, 300))
def test_the_full_size_file_loses_nothing(width, height):
    image = noise(width, height)
    png = picture_of(image).png()
    Image.open(io.BytesIO(png)).verify()
    assert Image.open(io.BytesIO(png)).tobytes() == image.tobytes()


def test_even_noise_is_made_small_enough_for_a_host():
    png, frame = picture_of(noise(2560, 1600)).scaled()
    assert len(base64.b64encode(png)) < 1_000_000
    assert Image.open(io.BytesIO(png)).size == (frame.width, frame.height)
    assert frame.width > 400


def test_a_photo_keeps_its_size_as_a_jpeg():
    photo = Image.blend(noise(192, 108).resize((1920, 1080), Image.Resampling.BICUBIC), noise(1920, 1080), 0.05)
    data, frame = picture_of(photo).scaled()
    assert (Image.open(io.BytesIO(data)).format, frame.width, len(data) < 700_000) == ("JPEG", 1568, True)


@pytest.mark.parametrize(
    ("size", "max_edge", "scaled"),
    [
        ((2560, 1600), 1568, (1280, 800)),
        ((2561, 1600), 1568, (1568, 980)),
        ((1920, 1080), 1568, (1568, 882)),
        ((800, 600), 1568, (800, 600)),
        ((2, 3000), 100, (1, 100)),
    ],
)
def test_scaling_keeps_the_shape_and_never_enlarges(size, max_edge, scaled):
    png, frame = picture_of(Image.new("RGB", size, "teal")).scaled(max_edge)
    image = Image.open(io.BytesIO(png))
    assert image.size == (frame.width, frame.height) == scaled
    assert image.getcolors() == [(scaled[0] * scaled[1], (0, 128, 128))]


@given(st.integers(-4000, 4000), st.integers(1, 8000), st.data())
def test_a_pixel_maps_into_the_stretch_of_desktop_that_it_shows(left, width, data):
    shown = data.draw(st.integers(1, width))
    x = data.draw(st.integers(0, shown - 1))
    point = Frame(Rect(left, -left, width, width), shown, shown).to_desktop(x, x)
    assert abs(point.x - left + 0.5 - (x + 0.5) * width / shown) <= 0.5 + 1e-9
    assert point.y + left == point.x - left


@pytest.mark.parametrize("point", [(-1, 0), (50, 0), (0, 25)])
def test_a_pixel_outside_the_picture_is_refused(point):
    with pytest.raises(ScreenError, match="50x25"):
        Frame(Rect(0, 0, 100, 50), 50, 25).to_desktop(*point)


@pytest.mark.parametrize(("box", "differs"), [((10, 5, 11, 22), False), ((10, 5, 18, 6), True)])
def test_a_blinking_caret_is_no_change(box, differs):
    image = Image.new("RGB", (40, 30), "white")
    before = picture_of(image)
    ImageDraw.Draw(image).rectangle(box, "black")
    assert picture_of(image).differs(before) == differs
