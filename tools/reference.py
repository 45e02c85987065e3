"""Writes docs/reference from the TableGen files, with mlir-tblgen.

Usage: python3 tools/reference.py [--check]

With --check it writes nothing, and fails if a page is out of date.
"""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
NOTICE = "<!-- Generated from the .td files by `python3 tools/reference.py`. -->"

# A file comes after those that it includes.
OPS = {
    "Kernels": "KernelOps",
    "Arithmetic": "ScalarOps",
    "Sweeps": "SweepOps",
    "Programs": "ProgramOps",
    "Tiles": "TileOps",
}
PASSES = {
    "From linalg": "linalg",
    "Kernels": "transforms",
    "All targets": "lowering",
    "GPU": "targets/gpu",
    "CPU": "targets/cpu",
    "Tiles": "targets/tile",
    "Host code": "host",
}


def shorten_table(table: re.Match[str]) -> str:
    """One line in place of a table of operands, results, cases or the like."""
    title, text = table.groups()
    rows = [row.strip("| ").split(" | ") for row in re.findall(r"(?m)^\|.*", text)[2:]]
    rows += re.findall(r"<td><code>(.*?)</code></td><td>.*?</td><td>(.*?)</td>", text)
    if title == "Cases":
        return "One of " + ", ".join(f"`{row[-1]}`" for row in rows) + ".\n"
    items = []
    for name, *_, about in (row if len(row) > 2 else [*row, row[-1]] for row in rows):
        is_cpp = about.startswith(("`", "an enum"))
        items.append(f"`{name.strip('`')}`" + ("" if is_cpp else f" ({about})"))
    return f"{title}: {', '.join(items)}\n"


def tidy(entry: str) -> str:
    """Leaves out what concerns only the C++ classes."""
    if syntax := re.search(r"Syntax:\n\n```\n([#!]tally\.\w+)[^`]*```\n", entry):
        entry = f"`{syntax[1]}`\n" + entry.replace(syntax[0], "").partition("\n")[2]
    entry = re.sub(r" \(tally::\w+\)|Syntax:\n|operation ::= ", "", entry)
    entry = re.sub(r"(?m)^ {14}(?=\S.*\n```)", "    ", entry)
    entry = re.sub(r"(?m)^(Traits|Interfaces|Effects): .*", "", entry)
    entry = re.sub(r"#### (\w+):\n\n((?:.+\n)+)", shorten_table, entry)
    entry = entry.replace("#### Options", "Options:")
    entry = re.sub(r"^`-", "`--", entry)
    return "### " + re.sub(r"\n{3,}", "\n\n", entry).strip()


def entries(source: str, kind: str) -> list[str]:
    llvm = subprocess.check_output(["llvm-config-22", "--includedir"], text=True)
    command = ["mlir-tblgen-22", f"--gen-{kind}-doc", "--dialect=tally", source]
    text = subprocess.check_output(
        [*command, "-I", ".", "-I", llvm.strip()], cwd=ROOT, text=True
    )
    return [tidy(entry) for entry in (text + "\n").split("\n### ")[1:]]


def page(title: str, opening: str, sections: dict[str, list[str]]) -> str:
    """An entry stands only in the first section that has it."""
    parts = [NOTICE, f"# {title}", opening]
    for heading, listed in sections.items():
        parts += [f"## {heading}", *(entry for entry in listed if entry not in parts)]
    return "\n\n".join(parts) + "\n"


def generate() -> dict[str, str]:
    ops = {title: entries(f"dialect/{name}.td", "op") for title, name in OPS.items()}
    listed = {entry for section in ops.values() for entry in section}
    folders = {str(path.parent) for path in ROOT.glob("compiler/**/Passes.td")}
    if listed != set(entries("dialect/Ops.td", "op")) or len(folders) != len(PASSES):
        sys.exit("reference.py: OPS or PASSES lacks a .td file")

    kinds = {"Attributes": "attrdef", "Types": "typedef", "Keywords": "enum"}
    return {
        "ops.md": page(
            "Ops",
            "You write those of [kernels](#kernels) and [arithmetic](#arithmetic), as "
            "[the dialect](../dialect.md) explains.\nThe [passes](passes.md) make the "
            "rest.",
            ops,
        ),
        "attributes.md": page(
            "Attributes and types",
            "These appear in [the ops](ops.md).",
            {title: entries("dialect/Ops.td", kind) for title, kind in kinds.items()},
        ),
        "passes.md": page(
            "Passes",
            "`tally-opt` runs each alone, with options as in "
            "`--tally-lower-to-tiles='length=100 machine=ipu-mk1'`.\n"
            "[Architecture](../architecture.md#one-kernel-through-the-passes) gives "
            "their order in `--tally-to-nvvm`,\n`--tally-to-cpu` and "
            "`--tally-to-tile`.",
            {
                title: entries(f"compiler/{folder}/Passes.td", "pass")
                for title, folder in PASSES.items()
            },
        ),
    }


def main() -> None:
    if sys.argv[1:] not in ([], ["--check"]):
        sys.exit(__doc__)
    for name, text in generate().items():
        path = ROOT / "docs" / "reference" / name
        if not sys.argv[1:]:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path} is out of date; run `python3 tools/reference.py`")


if __name__ == "__main__":
    main()
