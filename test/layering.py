"""Reports each #include that the layering forbids. Usage: layering.py ROOT"""

import re
import sys
from pathlib import Path

FOLDERS = (
    "compiler/",
    "dialect/",
    "examples/",
    "include/",
    "python/",
    "runtime/",
    "test/",
    "tools/",
)
PUBLIC = "tally/"
LLVM = ("llvm/", "llvm-c/")
MLIR = ("mlir/", "mlir-c/", *LLVM)
CUDA = ("cuda", "cub/", "thrust/")
DLPACK = ("dlpack/", "third_party/dlpack/")

# What the compiler hands to the runtime, and the types and error that go with it.
PLAIN_DATA = (
    "runtime/Executable.h",
    "runtime/tile/TilePlan.h",
    "runtime/RowForm.h",
    "tally/DType.h",
    "tally/Error.h",
    "tally/Signature.h",
)
COMPILER = ("compiler/", "dialect/", *PLAIN_DATA, *MLIR)
RUNTIME = ("runtime/", PUBLIC)

# What a file may include besides the system's headers. The first match counts.
RULES = [
    (r"include/", (PUBLIC,)),
    (r"examples/", (PUBLIC, *CUDA)),
    (r"python/", ("python/", PUBLIC, *DLPACK)),
    (r"dialect/", ("dialect/", *MLIR)),
    (r"compiler/jit/", (*COMPILER, *RUNTIME)),
    (r"compiler/(builder|library)/", (*COMPILER, PUBLIC, "runtime/Numbers.h")),
    (r"compiler/", COMPILER),
    (r"runtime/cpu/(CpuModule|Features)\.cpp", (*RUNTIME, *LLVM)),
    (r"runtime/", (*RUNTIME, *DLPACK)),
    (r"tools/bench/", ("compiler/", "tools/", *RUNTIME, *LLVM, *CUDA)),
    (r"tools/tally-opt/", ("compiler/", "dialect/", *MLIR)),
    (r"tools/", ("compiler/", "tools/", *RUNTIME, *MLIR)),
    (
        r"test/conformance/interpreter/",
        ("test/conformance/interpreter/", "dialect/", *MLIR),
    ),
    (r"test/", (*FOLDERS, PUBLIC, *MLIR, *CUDA, *DLPACK)),
]


def includes_of(path):
    """The headers that a file includes, less the system's and its own folder's."""
    pattern = r'^\s*#\s*include\s*([<"])([^>"]+)'
    for opening, header in re.findall(pattern, path.read_text(), re.MULTILINE):
        elsewhere = opening == '"' and "/" in header
        if elsewhere or header.startswith((*FOLDERS, PUBLIC, *MLIR, *CUDA, *DLPACK)):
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


def find_faults(root):
    includes = {
        path.relative_to(root).as_posix(): list(includes_of(path))
        for folder in FOLDERS
        for path in sorted((root / folder).rglob("*"))
        if path.suffix in (".h", ".c", ".cpp", ".cu", ".cuh")
    }
    if not includes:
        yield f"{root}: holds no source file"
    for name, headers in includes.items():
        for header in headers:
            if not is_allowed(name, header):
                yield f"{name}: may not include {header}"


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path(sys.argv[1]))) or None)
