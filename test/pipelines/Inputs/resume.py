"""Runs passes one process at a time, and the whole pipeline after each."""

import subprocess
import sys
from pathlib import Path


def run(flag, text):
    return subprocess.check_output(["tally-opt", flag], input=text)


source, pipeline, *passes = sys.argv[1:]
text = Path(source).read_bytes()
expected = run(pipeline, text)
for flag in passes:
    before, text = text, run(flag, text)
    assert text != before, f"{flag} had nothing to do"
    assert run(pipeline, text) == expected, f"resuming after {flag} differs"
assert text == expected, "the passes do not add up to the pipeline"
