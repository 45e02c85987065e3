"""Reports each #include that the layering forbids. Usage: layering.py ROOT"""

import re
import sys
from pathlib import Path

FOLDERS = ("compiler/", "dialect/", "runtime/", "test/", "tools/")
LLVM = ("llvm/", "llvm-c/")
MLIR = ("mlir/", "mlir-c/", *LLVM)
CUDA = ("cuda", "cub/", "thrust/")

# Those who only call kernels include this, and build with no LLVM.
ENTRY_HEADER = "compiler/jit/Kernel.h"

# What the compiler hands to the runtime, and the types and error that go with it.
PLAIN_DATA = (
    "runtime/Executable.h",
    "runtime/tile/TilePlan.h",
    "runtime/DType.h",
    "runtime/Error.h",
)
COMPILER = ("compiler/", "dialect/", *PLAIN_DATA, *MLIR)

# What a file may include besides the system's headers. The first match counts.
RULES = [
    (r"dialect/", ("dialect/", *MLIR)),
    (r"compiler/jit/", (*COMPILER, "runtime/")),
    (r"compiler/", COMPILER),
    (r"runtime/cpu/CpuModule\.cpp", ("runtime/", *LLVM)),
    (r"runtime/", ("runtime/",)),
    (r"tools/bench/", ("compiler/", "runtime/", "tools/", *LLVM, *CUDA)),
    (r"tools/", ("compiler/", "runtime/", "tools/", *MLIR)),
    (
        r"test/conformance/interpreter/",
        ("test/conformance/interpreter/", "dialect/", *MLIR),
    ),
    (r"test/", (*FOLDERS, *MLIR, *CUDA)),
]


def includes_of(path):
    """The headers that a file includes, less the system's and its own folder's."""
    pattern = r'^\s*#\s*include\s*([<"])([^>"]+)'
    for opening, header in re.findall(pattern, path.read_text(), re.MULTILINE):
        elsewhere = opening == '"' and "/" in header
        if elsewhere or header.startswith((*FOLDERS, *MLIR, *CUDA)):
            yield header


def target_of(name):
    match = re.match(r"compiler/targets/(\w+)/", name)
    return match and match[1]


def is_allowed(name, header):
    if ".." in Path(header).parts:
        return False
    if target_of(name) and target_of(header) not in (None, target_of(name)):
        return False
    return header.startswith(
        next(allowed for pattern, allowed in RULES if re.match(pattern, name))
    )


def reachable_from(name, includes):
    reached, pending = set(), [name]
    while pending:
        fresh = set(includes.get(pending.pop(), [])) - reached
        reached |= fresh
        pending += fresh
    return reached


def find_faults(root):
    includes = {
        path.relative_to(root).as_posix(): list(includes_of(path))
        for folder in FOLDERS
        for path in sorted((root / folder).rglob("*"))
        if path.suffix in (".h", ".cpp", ".cu", ".cuh")
    }
    if not includes:
        yield f"{root}: holds no source file"
    for name, headers in includes.items():
        for header in headers:
            if not is_allowed(name, header):
                yield f"{name}: may not include {header}"
    for header in sorted(reachable_from(ENTRY_HEADER, includes)):
        if header.startswith(MLIR):
            yield f"{ENTRY_HEADER}: exposes {header}"


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path(sys.argv[1]))) or None)
