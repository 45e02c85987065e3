"""Installs the distribution as a user would, and runs it outside the checkout."""

import json
import os
import re
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PIP_VARIABLES = os.environ | {
    "PIP_CONSTRAINT": str(ROOT / "tools/setup-requirements.txt"),
    "PYTHONPATH": "",
}


class CleanEnvironment:
    """Has only what `pip install REQUIREMENT` brings, and no other program."""

    def __init__(self, folder, requirement):
        self.folder = folder
        self.prefix = folder / "venv"
        venv.create(self.prefix, with_pip=True, symlinks=True)
        install = [self.prefix / "bin/pip", "install", requirement]
        subprocess.run(install, env=PIP_VARIABLES, cwd=folder, check=True)

    def run(self, *command):
        variables = {"HOME": str(self.folder), "PATH": str(self.prefix / "bin")}
        return subprocess.run(
            command, env=variables, cwd=self.folder, capture_output=True, text=True
        )


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = [ROOT / "tools/wheel.sh", sys.executable, folder]
    subprocess.run(build, env=PIP_VARIABLES, check=True)
    (built,) = folder.glob("tally_jit-*.whl")
    return built


@pytest.fixture(scope="module", params=["wheel", "git"])
def user(request, tmp_path_factory):
    if request.param == "wheel":
        requirement = request.getfixturevalue("wheel")
    elif os.environ.get("TALLY_TEST_GIT_INSTALL"):
        requirement = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("compiles all of Tally again; `make test-install` runs it")
    return CleanEnvironment(tmp_path_factory.mktemp("user"), requirement)


def test_readme_example(user):
    readme = (ROOT / "README.md").read_text()
    example = re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1]
    promised = re.findall(r"^print\(.*\) +# (.*)", example, re.MULTILINE)
    (user.folder / "example.py").write_text(example)
    done = user.run("python", "example.py")
    assert (done.returncode, done.stderr) == (0, "")
    assert promised
    assert done.stdout.splitlines() == promised


def test_scan(user):
    np.save(user.folder / "bad one.npy", np.float32([1, np.nan, np.inf, np.nan]))
    done = user.run("tally", "scan", "--json", "bad one.npy")
    assert done.returncode == 1, done.stderr
    (tensor,) = json.loads(done.stdout)["tensors"]
    assert (tensor["nan"], tensor["inf"]) == (2, 1)


def test_binaries_need_no_llvm_and_share_one_library(user):
    (package,) = user.prefix.glob("lib/*/site-packages/tally")
    (library,) = package.rglob("libtally*")
    (module,) = package.glob("_native.*.so")
    for binary in (module, package / "bin/tally"):
        loaded = re.findall(r"=> (\S+)", user.run("/usr/bin/ldd", binary).stdout)
        paths = {Path(path).resolve() for path in loaded}
        others = {path.name.partition(".so")[0] for path in paths - {library}}
        assert library in paths
        assert others <= {"libc", "libgcc_s", "libm", "libstdc++", "libz", "libzstd"}


def test_wheel_has_types_and_licences(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {re.sub(r".*\.dist-info/", "", name) for name in archive.namelist()}
    assert names >= {
        "tally/py.typed",
        "licenses/LICENSE",
        "licenses/third_party/NOTICES.txt",
        "licenses/third_party/dlpack/LICENSE",
    }
    assert any(re.fullmatch(r"tally/_native.*\.pyi", name) for name in names)


def test_missing_llvm_is_explained(tmp_path):
    configure = ["cmake", "-S", ROOT / "python/wheel", "-B", tmp_path / "build"]
    done = subprocess.run(
        [*configure, f"-DTALLY_LLVM_ROOT={tmp_path}"], capture_output=True, text=True
    )
    assert done.returncode != 0
    assert "apt-get install clang-22" in done.stderr


def test_a_build_from_source_finds_the_modules_headers(tmp_path):
    """The quick part of `make test-install`."""
    configure = ["cmake", "-S", ROOT / "python/wheel", "-B", tmp_path]
    options = [
        f"-DPython_EXECUTABLE={sys.executable}",
        "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON",
    ]
    subprocess.run([*configure, *options], check=True)
    steps = json.loads((tmp_path / "compile_commands.json").read_text())
    steps = [step for step in steps if Path(step["file"]).parent == ROOT / "python/src"]
    assert steps
    for step in steps:
        preprocess = step["command"] + " -E"
        subprocess.run(preprocess, shell=True, cwd=step["directory"], check=True)
