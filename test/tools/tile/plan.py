# RUN: %python %s %t
"""The plan's JSON, and the files of `--emit poplar`."""

from pathlib import Path

from harness import (
    TINY,
    equal,
    fails_exactly,
    files_under,
    parse_json,
    tally,
    write_json,
)


def plan_of(*words):
    return parse_json(tally("compile", *words, "--emit=plan").stdout)


def vertices_of(plan, codelet):
    vertices = [vertex for step in plan["steps"] for vertex in step["vertices"]]
    return [vertex for vertex in vertices if vertex["codelet"] == codelet]


def copies_of(plan, side, space):
    copies = [copy for step in plan["steps"] for copy in step["copies"]]
    return [copy for copy in copies if copy[side]["space"] == space]


plan = plan_of("scale_check", "dtype=f16", "shape=8,128", "--target", TINY)
flag = {"dtype": "bool", "is_tensor": False}
equal(
    plan["kernel"],
    {
        "name": "scale_check",
        "arguments": [
            {"name": "x", "dtype": "f16", "is_tensor": True},
            {"name": "scale", "dtype": "f32", "is_tensor": False},
            {"name": "found", **flag, "default_bits": 0},
            {"name": "overflowed", **flag, "default_bits": 0},
        ],
        "results": [
            {"name": "x", "dtype": "f16", "is_tensor": True, "in_place_of": 0},
            {"name": "found", **flag},
            {"name": "overflowed", **flag},
        ],
    },
)
equal((plan["length"], plan["rounds"]), (1024, 1))
equal(
    plan["machine"],
    {"tiles": 4, "workers": 6, "memory_bytes": 32768, "reserved_bytes": 4096},
)
equal(plan["mapping"], [[[256 * tile, 256 * (tile + 1)]] for tile in range(4)])
equal(
    [
        (copy["from"]["offset"], copy["to"]["index"], copy["bytes"])
        for copy in copies_of(plan, "from", "argument")
        if copy["from"]["index"] == 0
    ],
    [(512 * tile, tile, 512) for tile in range(4)],
)
fields_by_codelet = {codelet["name"]: codelet["fields"] for codelet in plan["codelets"]}
for step in plan["steps"]:
    assert bool(step["copies"]) != bool(step["vertices"]), step
    for vertex in step["vertices"]:
        equal(list(vertex["fields"]), fields_by_codelet[vertex["codelet"]])

# One interval on a tile: 1001 floats are 83 grains a worker, 2 more and 1 float.
one = write_json("one.json", [[[0, 1001]]])
plan = plan_of("has_nan", "--target", TINY, "--mapping", one)
equal(plan["length"], 1001)
[vertex] = vertices_of(plan, "has_nan_grains")
equal(
    [
        vertex["fields"][name]
        for name in ("sizeIn8BytesPerWorker", "remWorkerId", "remWorkerExtras")
    ],
    [{"kind": "constant", "value": value} for value in (83, 2, 1)],
)
[copy] = [copy for copy in copies_of(plan, "from", "argument") if copy["bytes"] == 4004]
equal(vertex["fields"]["arg_x"], {"kind": "array", "offset": copy["to"]["offset"]})
equal(plan_of("has_nan", "shape=7,143", "--target", TINY, "--mapping", one), plan)

# Several intervals on a tile.
mapping = [[[0, 10], [40, 47]], [], [[10, 40]]]
words = ["has_nan", "--target", TINY, "--mapping", write_json("two.json", mapping)]
plan = plan_of(*words)
equal(plan["mapping"][:3], mapping)
equal([vertex["tile"] for vertex in vertices_of(plan, "has_nan_grains")], [2])
spans = [vertex["fields"]["arg_x"] for vertex in vertices_of(plan, "has_nan_spans")]
equal({field["kind"] for field in spans}, {"spans"})
equal(sum(span["elements"] for field in spans for span in field["spans"]), 17)

source = tally("compile", *words, "--emit=poplar").stdout
assert "class has_nan_spans" in source, source
equal(tally("compile", *words, "--emit=poplar", "-o", "new/out").stdout, "")
written = files_under("new")
equal(sorted(written), ["new/out/codelets.cpp", "new/out/plan.json"])
equal(written["new/out/codelets.cpp"].decode(), source)
equal(parse_json(written["new/out/plan.json"]), plan)

# Both files or neither.
Path("blocked/plan.json").mkdir(parents=True)
Path("blocked/codelets.cpp").write_text("earlier output")
write_json("inputs/plan.json", mapping)
before = files_under(".")
poplar = ["compile", "has_nan", "--target", TINY, "--emit=poplar"]
fails_exactly(
    "blocked/plan.json: cannot write: Is a directory",
    *[*poplar, "shape=9", "-o", "blocked"],
)
fails_exactly(
    "inputs/plan.json: would replace the input inputs/plan.json; write somewhere else",
    *[*poplar, "--mapping", "inputs/plan.json", "-o", "inputs"],
)
fails_exactly(
    "-o 'one.json': cannot create the folder: Not a directory",
    *[*poplar, "shape=9", "-o", "one.json"],
)
tally(*poplar, "shape=9", "dtype=f64", "-o", "never", status=2)
assert not Path("never").exists()
equal(files_under("."), before)


def values_of(kind, plan):
    vertices = [vertex for step in plan["steps"] for vertex in step["vertices"]]
    fields = [field for vertex in vertices for field in vertex["fields"].values()]
    return {field["value"] for field in fields if field["kind"] == kind}


equal(values_of("length", plan_of("mean", "shape=5000", "--target", TINY)), {5000})
equal(
    values_of("first", plan_of("argmax", "shape=4096", "--target", TINY)),
    {0, 1024, 2048, 3072},
)
