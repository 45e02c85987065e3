"""What the rows of python_bench.py share."""

import importlib
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch

TALLY = "Tally"
COMPILED = "torch.compile"


@dataclass
class Bench:
    device: str
    compile: bool
    samples: int

    def __post_init__(self) -> None:
        # NumPy, or its counterpart on the GPU.
        self.array_name = "CuPy" if self.device == "cuda" else "NumPy"
        self.arrays: Any = importlib.import_module(self.array_name.lower())

    def wait(self) -> None:
        if self.device == "cuda":
            torch.cuda.synchronize()

    def sample(self, call: Callable[[], Any], repeats: int = 1) -> "Sample":
        """Times calls that start on an idle device."""
        self.wait()
        start = time.perf_counter()
        for _ in range(repeats):
            result = call()
        returned = time.perf_counter()
        self.wait()
        end = time.perf_counter()
        return Sample((returned - start) / repeats, (end - start) / repeats, result)


@dataclass
class Sample:
    """The seconds until a call returns and until its work is done, and its result."""

    host: float
    wall: float
    result: Any


def median_of(samples: list[Sample]) -> dict[str, float]:
    return {
        "host": statistics.median(sample.host for sample in samples),
        "wall": statistics.median(sample.wall for sample in samples),
    }


@dataclass
class Outcome:
    """Meets its target with `least_speed_up` over `peer`, or with `least_share`."""

    clock: str
    peer: str
    least_speed_up: float
    # Each contender's median times.
    seconds: dict[str, dict[str, float]] = field(default_factory=dict)
    # Of the speed of the fastest plain kernel that reads and writes.
    share: float | None = None
    least_share: float | None = None

    def speed_up(self, over: str) -> float:
        return self.seconds[over][self.clock] / self.seconds[TALLY][self.clock]

    def met(self) -> bool:
        if self.share and self.least_share and self.share >= self.least_share:
            return True
        return self.speed_up(self.peer) >= self.least_speed_up


Rows = dict[str, Callable[[], Outcome]]


class WrongResult(Exception):
    pass


def check(contender: str, result: Any, right: Any) -> None:
    # On a CPU, the peers' long f32 sums lose several digits.
    tolerance = 1e-5 if contender.startswith(TALLY) else 1e-2
    if not torch.allclose(result, right, rtol=tolerance, atol=0):
        raise WrongResult(f"{contender} gave {result}, not {right}")
