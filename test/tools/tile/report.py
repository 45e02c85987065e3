# RUN: %python %s %t
"""The report's figures follow from the plan, by the model that the docs state."""

import math
from collections import Counter, defaultdict
from pathlib import Path

from harness import TINY, equal, parse_json, tally, write_json

MODEL = (
    "4 bytes a cycle and tile, {} cycles an instruction; "
    "no time for syncs or the host link"
)


def exchange_cycles(step):
    traffic = Counter()
    for copy in step["copies"]:
        for side in ("from", "to"):
            if copy[side]["space"] == "tile":
                traffic[side, copy[side]["index"]] += copy["bytes"]
    return math.ceil(max(traffic.values(), default=0) / 4)


def compute_cycles(step, plan):
    workers = plan["machine"]["workers"]
    is_multi = {each["name"]: each["is_multi_vertex"] for each in plan["codelets"]}
    loads = defaultdict(lambda: [0] * workers)
    for vertex in step["vertices"]:
        load = loads[vertex["tile"]]
        idlest = load.index(min(load))
        for worker in range(workers) if is_multi[vertex["codelet"]] else [idlest]:
            load[worker] += vertex["instructions"]
    return workers * max(map(max, loads.values()))


def check_against_plan(*words):
    report = parse_json(tally("compile", *words, "--json").stdout)
    plan = parse_json(tally("compile", *words, "--emit=plan").stdout)
    used = [size for size in plan["tile_bytes"] if size]
    memory = report["bytes_per_tile"]
    equal(report["tiles"]["used"], len(used))
    equal((memory["most"], memory["mean"]), (max(used), sum(used) / len(used)))
    assert memory["most"] <= memory["limit"], report

    moved = {"with_host": 0, "between_tiles": 0}
    for copy in (copy for step in plan["steps"] for copy in step["copies"]):
        tiles = [e["index"] for e in (copy["from"], copy["to"]) if e["space"] == "tile"]
        moved["with_host"] += copy["bytes"] * (len(tiles) == 1)
        moved["between_tiles"] += copy["bytes"] * (len(set(tiles)) == 2)
    equal(report["bytes_exchanged"], moved)

    exchanges = [exchange_cycles(step) for step in plan["steps"] if step["copies"]]
    sets = [compute_cycles(step, plan) for step in plan["steps"] if step["vertices"]]
    equal(
        report["steps"],
        {"total": len(plan["steps"]), "exchange": len(exchanges), "compute": len(sets)},
    )
    equal(
        report["estimated_cycles"],
        {
            "total": sum(exchanges) + sum(sets),
            "exchange": sum(exchanges),
            "compute": sum(sets),
            "model": MODEL.format(plan["machine"]["workers"]),
        },
    )
    return report


# A map moves each element once, and only to and from the host.
words = ["combine_sum", "shape=8,128", "--target", TINY]
report = check_against_plan(*words)
equal(report["tiles"], {"used": 4, "limit": 4})
equal(report["bytes_per_tile"], {"most": 3072, "mean": 3072, "limit": 28672})
equal(report["bytes_exchanged"], {"with_host": 3 * 4096, "between_tiles": 0})
equal((report["balance"], report["rounds"]), (1, 1))
compute = report["estimated_cycles"]["compute"]
table = f"""\
tiles used               4 of 4
bytes per tile           3072 most, 3072.0 mean, 28672 limit
balance                  1.000 (most elements on a tile, over the mean)
bytes exchanged          12288 with the host, 0 between tiles
rounds                   1
steps                    3 (2 exchanges, 1 compute set)
cycles (model estimate)  {768 + compute} (768 exchange, {compute} compute)
model                    {MODEL.format(6)}
"""
equal(tally("compile", *words).stdout, table)
tally("compile", *words, "--emit=report", "-o", "report.txt")
equal(Path("report.txt").read_text(), table)

# 150 elements in ten spans on one tile, and 50 on another.
spans = [[20 * i, 20 * i + 15] for i in range(10)]
gaps = [[end, end + 5] for _, end in spans]
mapping = ["--target", TINY, "--mapping", write_json("m.json", [spans, [], gaps])]
report = check_against_plan("has_nan", *mapping)
equal((report["tiles"]["used"], report["balance"]), (2, 1.5))
assert check_against_plan("sum", *mapping)["bytes_exchanged"]["between_tiles"] >= 200

three_workers = TINY.replace("workers = 6", "workers = 3")
report = check_against_plan("var", "shape=100000", "--target", three_workers)
equal(report["rounds"], math.ceil(100_000 / 2**14))
equal(check_against_plan("sum", "shape=0,5", "--target", TINY)["balance"], 1)

for machine, tiles in (("ipu-mk1", 1216), ("ipu-mk2", 1472)):
    # A sum needs whole leaves, of which there are 2^14.
    leaves_per_tile = math.ceil(2**14 / tiles)
    for kernel, used in (
        ("has_nan", tiles),
        ("sum", math.ceil(2**14 / leaves_per_tile)),
    ):
        report = check_against_plan(kernel, "shape=4096,4096", "--target", machine)
        equal((report["tiles"], report["rounds"]), ({"used": used, "limit": tiles}, 1))
        assert 1 <= report["balance"] <= 1.1, report
