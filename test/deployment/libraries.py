# RUN: %python %s %build/lib %S/../../include %t
"""What the shared libraries export, need and contain."""

import re
import subprocess
import sys
from pathlib import Path

folder, include, scratch = map(Path, sys.argv[1:])
header = include / "tally" / "tally_c.h"
full, runtime = folder / "libtally.so", folder / "libtally-runtime.so"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def symbols_of(library, *options):
    return output_of("llvm-nm", "-j", *options, library).splitlines()


def dynamic_entries(library, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", output_of("llvm-readelf", "-d", library))


def c_functions_in(text):
    return set(re.findall(r"\b(tally_\w+)\(", text))


shared_part, _ = header.read_text().split("Only in libtally.")
declared = {
    full: c_functions_in(header.read_text()),
    runtime: c_functions_in(shared_part),
}
assert declared[runtime] < declared[full]


def complete_name(symbol):
    """A constructor or destructor has several symbols. Its declaration names one."""
    return re.sub(r"(C|D)[02](?=E)", r"\g<1>1", symbol)


syntax_tree = output_of(
    *("clang++", "-std=c++20", "-fsyntax-only", "-I", include),
    *("-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=tally"),
    *("-xc++", include / "tally" / "Tally.h"),
)
in_headers = set(re.findall(r'"mangledName": "(\w+)"', syntax_tree))

for library in (full, runtime):
    exported = []
    for line in output_of("llvm-nm", "-D", "--defined-only", library).splitlines():
        _, kind, name, version = re.split(" |@@", line)
        exported.append(name)
        # A program has its own copy of each weak symbol that it uses.
        if kind not in "VW":
            is_public = complete_name(name) in in_headers or name in declared[library]
            assert (version == "TALLY_0") == is_public, f"cmake/Exports.cmake: {line}"
    foreign = [n for n in exported if not re.match(r"_Z(T[ISV])?NK?5tally|tally_", n)]
    assert not foreign, foreign
    assert {n for n in exported if n.startswith("tally_")} == declared[library]
    assert dynamic_entries(library, "SONAME") == [library.name + ".0"]
    for needed in dynamic_entries(library, "NEEDED"):
        assert re.match(r"ld-linux|lib(c|m|gcc_s|stdc\+\+|z|zstd)\.so", needed), needed


def has_llvm(library):
    return any(re.search(r"4llvm|4mlir|^LLVM", n) for n in symbols_of(library))


assert has_llvm(full) and not has_llvm(runtime)
output_of("llvm-strip", "--strip-debug", "-o", scratch, runtime)
assert scratch.stat().st_size < 2_000_000, scratch.stat().st_size
