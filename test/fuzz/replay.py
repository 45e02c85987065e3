# RUN: %python %S/Inputs/seeds.py %t
# RUN: %python %s %t %if asan %{ libFuzzer %}
"""Each fuzzer takes its good seeds, refuses its bad ones, and survives them all."""

import subprocess
import sys
from pathlib import Path

for name in ("files", "encoded", "words", "mlir"):
    seeds = sorted(Path(sys.argv[1], name).iterdir())
    done = subprocess.run(
        [f"tally-fuzz-{name}", *seeds], capture_output=True, text=True
    )
    assert done.returncode == 0, (done.stdout[-200:], done.stderr)
    if "libFuzzer" in sys.argv:
        assert done.stderr.count("Executed ") == len(seeds), done.stderr
        continue
    for kind, verdict in [("good", "accepted"), ("bad", "refused")]:
        own = [seed for seed in seeds if seed.name.startswith(kind)]
        wrong = [seed for seed in own if f"{seed}: {verdict}\n" not in done.stdout]
        assert own and not wrong, (name, verdict, wrong)
