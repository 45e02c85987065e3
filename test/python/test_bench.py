"""The benchmark runs, notices a wrong result, and reports. No time is judged."""

import importlib
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tally

BENCH = Path(__file__).resolve().parents[2] / "tools/bench"


@pytest.fixture(autouse=True)
def find_scripts(monkeypatch):
    monkeypatch.syspath_prepend(BENCH)


@pytest.fixture
def run(monkeypatch, capsys):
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


def native_row(name, group, seconds, targets, **peers):
    """As tally-bench reports it, with a ceiling of 1 ms."""
    return {
        "id": group,
        "name": name,
        "kernel": name.split("/")[1],
        "status": "ok",
        "tally": {"seconds": seconds},
        "ceiling": {"seconds": 1e-3},
        "bytes": 10**9,
        "scratch_bytes": 0,
        "parts": [],
        "peers": [{"name": peer, "seconds": time} for peer, time in peers.items()],
        "targets": targets,
    }


@pytest.mark.parametrize(
    ("targets", "peers", "verdict"),
    [
        ({"90%": True}, {"NumPy": 5, "PyTorch": 0.98}, "met"),
        ({"90%": True}, {"NumPy": 5, "PyTorch": 0.96}, "missed"),
        ({"90%": False}, {"NumPy": 5, "PyTorch": 5}, "missed"),
        ({"90%": True}, {"NumPy": 5}, "not judged"),
        ({"90%": False}, {}, "missed"),
    ],
)
def test_a_row_must_meet_every_target(targets, peers, verdict):
    results = importlib.import_module("results")
    fields = native_row("cpu/sum/f32", "C1", 1, targets, **peers)
    assert results.from_bench(fields).verdict == verdict
    assert results.from_bench(fields | {"status": "failed"}).verdict == "failed"


def test_peers_are_compared_with_the_time_taken_beside_them():
    fields = native_row("cpu/sum/f32", "C1", 1e-3, {}, NumPy=4e-3, PyTorch=1e-3)
    row = importlib.import_module("results").from_bench(fields | {"beside_peers": 2e-3})
    assert (row.share, row.speed_ups) == (1, {"NumPy": 2, "PyTorch": 0.5})
    assert row.verdict == "missed"


def test_several_runs_give_the_median_unless_one_failed():
    median_run = importlib.import_module("results").median_run

    def timed(seconds, peer):
        return native_row("gpu/sum/f32", "G1", seconds, {}, CUB=peer)

    runs = [timed(1, 1), timed(3, 6), timed(2, 9)]
    assert median_run(runs) is runs[2]
    assert median_run(runs[:2]) is runs[1]
    failed = runs[0] | {"status": "failed"}
    assert median_run([*runs, failed]) is failed

    for fields in runs:
        del fields["ceiling"]
    assert median_run(runs) is runs[1]
    for fields in runs:
        fields["peers"] = []
    assert median_run(runs) is runs[2]


def test_a_row_from_python_keeps_its_clock_and_verdict():
    python_bench = importlib.import_module("python_bench")
    seconds = {"Tally": {"host": 1, "wall": 2}, "PyTorch": {"host": 9, "wall": 4}}
    outcome = python_bench.Outcome("wall", "PyTorch", 2.4, seconds, 0.5, 0.85)
    fields = python_bench.run_row("x", lambda: outcome, has_target=True, verbose=False)
    row = importlib.import_module("results").from_python("G10", "gpu/x", fields)
    assert (row.speed_ups, row.share) == ({"PyTorch": 2}, 0.5)
    assert row.targets == {"2.4x PyTorch or 85%": False}


def test_one_command_times_a_row_beside_its_peers(tmp_path):
    out = tmp_path / "cpu.json"
    options = [
        "cpu",
        "--filter",
        "/has_nan/f32",
        "--threads=2",
        "--runs=2",
        "--out",
        out,
    ]
    subprocess.run([sys.executable, BENCH / "run.py", *options], check=True)
    machines, (row,) = importlib.import_module("results").load([out])
    assert (row.id, row.name) == ("C1", "cpu/has_nan/f32")
    assert row.verdict in ("met", "missed")
    assert set(row.peers) == {"NumPy", "PyTorch"}
    assert row.beside_peers
    assert machines["cpu"]["device"] == "CPU, 2 threads"


def test_every_row_has_a_known_group_and_its_own_name():
    rows = importlib.import_module("programs").list_rows(re.compile(""))
    assert len({row["name"] for row in rows}) == len(rows)
    # The rows of G10 are all in Python.
    groups = {row["id"] for row in rows} | {"G10"}
    assert groups == set(importlib.import_module("results").GROUPS)


@pytest.fixture
def publish(tmp_path):
    """Takes a list of (device, rows), one for each file, and returns the page."""
    pytest.importorskip("matplotlib")
    results = importlib.import_module("results")
    script = importlib.import_module("publish")
    page = tmp_path / "page.md"
    page.write_text(f"Before\n{script.BEGIN}\nStale\n{script.END}\nAfter\n")

    def publish(*runs):
        files = [tmp_path / f"{i}.json" for i in range(len(runs))]
        for file, (device, rows) in zip(files, runs, strict=True):
            machines = {"gpu": {"device": device, "host": "Some host"}}
            results.save(file, machines, [results.from_bench(row) for row in rows])
        script.publish(page, files)
        return page

    return publish


SUMS = [
    native_row("gpu/sum/f32", "G1", 1e-3, {"97%": True}, CUB=2e-3),
    native_row("gpu/sum/f64", "G1", 2e-3, {"97%": False}, CUB=1e-3),
]


def test_the_page_shows_a_loss_and_keeps_its_prose(publish):
    page = publish(("Some GPU", SUMS))
    text, chart = page.read_text(), page.with_suffix(".svg").read_bytes()
    assert text.startswith("Before\n") and text.endswith("\nAfter\n")
    assert "Stale" not in text
    assert "Some GPU" in text and "1,000 GB/s for reading" in text
    assert "| 100.0%, 50.0% | 2.00x, 0.50x CUB | 97% | **1 of 2 missed** |" in text
    assert "| `sum/f64` | 50.0% | 0.50x CUB | 97% |" in text

    publish(("Some GPU", SUMS))
    assert (page.read_text(), page.with_suffix(".svg").read_bytes()) == (text, chart)


def test_files_merge_only_if_from_one_machine(publish):
    again = [native_row("gpu/sum/f64", "G1", 1e-3, {"97%": True}, CUB=1e-3)]
    assert "2 of the 2 rows" in publish(("One", SUMS), ("One", again)).read_text()
    with pytest.raises(ValueError, match="device 'Another'"):
        publish(("One", SUMS), ("Another", again))
