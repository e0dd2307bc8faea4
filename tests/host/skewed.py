"""The sidecar, with its clock moved by the seconds in the file that CLOCK_OFFSET names. Files keep their true times."""

import os
import runpy
import time
from pathlib import Path

offset, real = Path(os.environ["CLOCK_OFFSET"]), time.time_ns
time.time_ns = lambda: real() + int(offset.read_text()) * 10**9
time.time = lambda: time.time_ns() / 1e9
runpy.run_module("handrail.sidecar", run_name="__main__")
