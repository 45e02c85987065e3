# RUN: %python %s %build/lib %S/../../include/tally/tally_c.h %t
"""What the shared libraries export, need and contain."""

import re
import subprocess
import sys
from pathlib import Path

folder, header, scratch = map(Path, sys.argv[1:])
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

for library in (full, runtime):
    exported = symbols_of(library, "--dynamic", "--defined-only")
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
