# ruff: noqa: F821 (lit defines `config`)
import os
from pathlib import Path

import lit.formats

source = Path(config.tally_source_dir)
build = Path(config.tally_binary_dir)
# Made by tools/setup.sh, for every preset. It holds NumPy and ptxas.
venv = source / "build" / "venv" / "bin"

config.name = "Tally"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "api", "conformance", "unit"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
config.substitutions.append(("%examples", str(source / "examples")))
config.substitutions.append(("%python", str(venv / "python")))
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), str(venv), config.llvm_tools_dir, os.environ["PATH"]]
)
# Tests neither depend on the user's cache nor add to it.
config.environment["TALLY_CACHE_DIR"] = ""
