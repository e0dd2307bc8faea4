"""A program that turns the JPEG pictures on its input into an H.264 MP4 file. `writer.py` is the other end."""

import struct
import sys
from fractions import Fraction

import av

_HEADER = struct.Struct("<II")
_MILLISECOND = Fraction(1, 1000)
_WIDTH, _HEIGHT = 1280, 800


def encode(file: str) -> None:
    pictures, decoder, latest = sys.stdin.buffer, av.CodecContext.create("mjpeg", "r"), -1
    # With its index at the front, a browser can play and seek before it has the whole file.
    with av.open(file, "w", format="mp4", options={"movflags": "faststart"}) as video:
        options = {"preset": "veryfast", "tune": "zerolatency", "crf": "28", "g": "50", "threads": "1"}
        stream = video.add_stream("libx264", options=options)
        assert isinstance(stream, av.VideoStream)
        stream.width, stream.height, stream.pix_fmt = _WIDTH, _HEIGHT, "yuv420p"
        stream.time_base = stream.codec_context.time_base = _MILLISECOND
        while header := pictures.read(_HEADER.size):
            moment, size = _HEADER.unpack(header)
            for picture in decoder.decode(av.Packet(pictures.read(size))):
                frame = picture.reformat(_WIDTH, _HEIGHT, "yuv420p", dst_color_range="MPEG")
                frame.pict_type = av.video.frame.PictureType.NONE  # Each JPEG would be a key frame otherwise.
                frame.pts = latest = max(moment, latest + 1)
                frame.time_base = _MILLISECOND
                video.mux(stream.encode(frame))
        video.mux(stream.encode())


if __name__ == "__main__":
    encode(sys.argv[1])
