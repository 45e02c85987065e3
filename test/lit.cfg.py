# ruff: noqa: F821 (lit defines `config`)
import os
from pathlib import Path

import lit.formats

source = Path(config.tally_source_dir)
build = Path(config.tally_binary_dir)

config.name = "Tally"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "conformance", "unit"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
config.substitutions.append(("%examples", str(source / "examples")))
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
