"""Builds emitted codelets against the test double, and runs them by their plan."""

import ctypes
import functools
import itertools
import json
import re
import subprocess
from pathlib import Path

import numpy as np
from harness import DTYPES, save, tally

SMALL = "ipu<tiles = 4, workers = 6, memory = 65536, reserve = 4096>"
# Two tiles with many intervals, which end inside grains, and one with one.
SCATTERED = [
    [[begin, begin + 37] for begin in range(0, 740, 74)],
    [[begin, begin + 37] for begin in range(37, 740, 74)],
    [],
    [[740, 1301]],
]

# With the host's own instructions, a contracted product would show.
COMPILE = [
    *["clang++", "-std=c++17", "-O0", "-march=native", "-shared", "-fPIC"],
    *["-Wall", "-Wdouble-promotion", "-Werror", "-Wno-unused-but-set-variable"],
    *["-fsanitize=undefined", "-fsanitize-trap=undefined"],
    f"-I{Path(__file__).parent}",
]

folders = (Path(f"program{number}") for number in itertools.count())


def entry_point(codelet):
    name = codelet["name"]
    wiring = "".join(
        f"  test::connect(vertex.{field}, wires[{position}]);\n"
        for position, field in enumerate(codelet["fields"])
    )
    worker = "worker" if codelet["is_multi_vertex"] else ""
    return (
        f'extern "C" void run_{name}(const test::Wire *wires, unsigned worker) {{\n'
        f"  {name} vertex;\n{wiring}  vertex.compute({worker});\n}}\n"
    )


@functools.cache
def build(source):
    library = next(folders).with_suffix(".so").resolve()
    command = [*COMPILE, "-x", "c++", "-", "-o", library]
    subprocess.run(command, input=source, text=True, check=True)
    return ctypes.CDLL(library)


def address(array):
    return array.ctypes.data


def with_one_nan(array):
    if array.dtype.kind != "f":
        return array
    return np.where(np.isnan(array), array.dtype.type("nan"), array)


class Program:
    """What `tally compile --emit poplar` writes, for one row or `rows` of them."""

    def __init__(
        self, kernel, length, dtype=None, machine=SMALL, mapping=None, rows=None
    ):
        self.kernel = kernel
        self.folder = next(folders)
        self.axis = ["axis=1"] if rows else []
        words = [f"shape={rows or 1},{length}", *self.axis]
        words += ["--target", machine, "--emit", "poplar"]
        if dtype:
            words.append(f"dtype={dtype}")
        if mapping:
            Path("mapping.json").write_text(json.dumps(mapping))
            words += ["--mapping", "mapping.json"]
        tally("compile", kernel, *words, "-o", self.folder)
        self.source = (self.folder / "codelets.cpp").read_text()
        self.plan = json.loads((self.folder / "plan.json").read_text())

    def vertices(self):
        return [vertex for step in self.plan["steps"] for vertex in step["vertices"]]

    def runs(self, kind):
        """Whether a vertex has a codelet of this kind, such as "grains"."""
        return any(re.search(f"_{kind}\\d*$", v["codelet"]) for v in self.vertices())

    def bind(self, rows, scalars):
        rows = iter(rows)
        for argument in self.plan["kernel"]["arguments"]:
            name, dtype = argument["name"], DTYPES[argument["dtype"]]
            if argument["is_tensor"]:
                yield next(rows).flatten()
            elif name in scalars:
                yield np.array([scalars[name]], dtype)
            else:
                yield np.array([argument["default_bits"]], np.uint64).view(dtype)[:1]

    def allocate(self, result, arguments):
        if "in_place_of" in result:
            return arguments[result["in_place_of"]]
        dtype = np.dtype(DTYPES[result["dtype"]])
        count = self.plan["length"] if result["is_tensor"] else 1
        count *= self.plan.get("rows", 1)
        return np.full(count * dtype.itemsize, 0xA5, np.uint8).view(dtype)

    def run(self, *rows, **scalars):
        """The results by name."""
        plan = self.plan
        arguments = list(self.bind(rows, scalars))
        results = {
            result["name"]: self.allocate(result, arguments)
            for result in plan["kernel"]["results"]
        }
        # What nothing wrote reads as NaN.
        tiles = [np.full(size, 0xFF, np.uint8) for size in plan["tile_bytes"]]
        spaces = {
            "tile": tiles,
            "argument": arguments,
            "result": list(results.values()),
            "constants": [np.array(plan["constants"], np.uint8)],
        }

        def bytes_at(copy, end):
            place, count = copy[end], copy["bytes"]
            memory = spaces[place["space"]][place["index"]].view(np.uint8)
            if "row" in copy and place["space"] != "tile":
                memory = memory.reshape(plan["rows"], -1)[copy["row"]]
            assert place["offset"] + count <= memory.size, (place, count)
            return memory[place["offset"] : place["offset"] + count]

        library = build(self.source + "".join(map(entry_point, self.codelets())))
        for step in plan["steps"]:
            copies = step["copies"]
            sent = [bytes_at(copy, "from").copy() for copy in copies]
            for copy, data in zip(copies, sent, strict=True):
                bytes_at(copy, "to")[:] = data
            for vertex in step["vertices"]:
                self.run_vertex(library, vertex, tiles[vertex["tile"]])
        return results

    def codelets(self):
        used = {vertex["codelet"] for vertex in self.vertices()}
        return [codelet for codelet in self.plan["codelets"] if codelet["name"] in used]

    def run_vertex(self, library, vertex, memory):
        (codelet,) = (c for c in self.codelets() if c["name"] == vertex["codelet"])
        wires, tables = [], []
        for name in codelet["fields"]:
            field = vertex["fields"][name]
            if field["kind"] == "array":
                offset = field["offset"]
                wires.append((address(memory) + offset, memory.size - offset))
            elif field["kind"] == "spans":
                spans = [
                    (address(memory) + span["offset"], span["elements"])
                    for span in field["spans"]
                ]
                tables.append(np.array(spans, np.uint64))
                wires.append((address(tables[-1]), len(spans)))
            else:
                wires.append((field["value"], 0))
        words = np.array(wires, np.uint64)
        workers = self.plan["machine"]["workers"] if codelet["is_multi_vertex"] else 1
        for worker in reversed(range(workers)):
            library["run_" + codelet["name"]](ctypes.c_void_p(address(words)), worker)

    def run_on_cpu(self, *rows, **scalars):
        files = [save(f"row{position}.npy", row) for position, row in enumerate(rows)]
        words = [f"{name}={json.dumps(value)}" for name, value in scalars.items()]
        tally("run", self.kernel, *files, *words, *self.axis, "--out", self.folder)
        return {
            result["name"]: np.load(self.folder / f"{result['name']}.npy").ravel()
            for result in self.plan["kernel"]["results"]
        }

    def differences(self, *rows, computed_nans=(), **scalars):
        """The results whose bits are not the CPU's. Those that `computed_nans`
        names may hold any NaN for another, as the specification allows."""
        self.results = self.run(*rows, **scalars)
        found = {}
        for name, expected in self.run_on_cpu(*rows, **scalars).items():
            actual = self.results[name]
            if name in computed_nans:
                actual, expected = with_one_nan(actual), with_one_nan(expected)
            if actual.tobytes() != expected.tobytes():
                found[name] = actual, expected
        return found

    def check(self, *rows, **options):
        """Gives the results, which must be the CPU's."""
        found = self.differences(*rows, **options)
        assert not found, (self.kernel, self.folder, found)
        return self.results


def noise(length, dtype, seed=0):
    """Floats of many sizes, whose sum shows its order, or any integers."""
    random, dtype = np.random.default_rng(seed), DTYPES[dtype]
    if np.dtype(dtype).kind == "f":
        return (
            random.normal(size=length) * 4.0 ** random.integers(-4, 4, length)
        ).astype(dtype)
    if dtype is np.bool_:
        return random.random(length) < 0.5
    return random.integers(
        np.iinfo(dtype).min, np.iinfo(dtype).max, length, dtype, True
    )
