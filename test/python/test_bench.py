"""The Python benchmark runs, and notices a wrong result. No time is judged."""

import importlib
import json
import sys
from pathlib import Path

import pytest

import tally


@pytest.fixture
def run(monkeypatch, capsys):
    monkeypatch.syspath_prepend(Path(__file__).resolve().parents[2] / "tools/bench")
    clip = importlib.import_module("python_clip")
    monkeypatch.setattr(clip, "MODELS", {"small": ([(30, 7), (500,)], 8, None)})
    monkeypatch.setattr(clip, "STREAM_ELEMENTS", 1000)

    def run(*options):
        monkeypatch.setattr(sys, "argv", ["", "--json", "--samples=1", *options])
        status = importlib.import_module("python_bench").main()
        rows = json.loads(capsys.readouterr().out)["rows"]
        return status, {row["name"]: row["status"] for row in rows}

    return run


def test_every_contender_is_right(run, device):
    status, rows = run("--device", device)
    assert status == 0
    assert set(rows.values()) == {"ok"}
    assert {"warm_call/sum/1024", "unscale_clip/small", "scaler/small"} <= set(rows)


def test_wrong_gradients_fail_the_run(run, monkeypatch):
    right = tally.unscale_clip
    monkeypatch.setattr(
        tally, "unscale_clip", lambda x, scale, limit: right(x, scale, limit * 1.001)
    )
    status, rows = run("--device=cpu", "--filter=small")
    assert status == 1
    assert rows == {"unscale_clip/small": "wrong", "scaler/small": "ok"}
