# RUN: %python %s %build %examples
"""Installs Tally outside the checkout, moves it, and builds the examples with GCC."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

build, examples = map(Path, sys.argv[1:])


def run(*command, status=0):
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == status, f"{command}\n{done.stdout}"
    return done.stdout


def files_under(folder):
    return {str(p.relative_to(folder)) for p in folder.rglob("*") if not p.is_dir()}


def build_examples(language, prefix):
    shutil.copytree(examples / language, language)
    flags = "-Wall -Wextra -Wpedantic -Werror"
    run(
        *["cmake", "-S", language, "-B", f"{language}/build", "-G", "Ninja"],
        *[f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON"],
        *["-DCMAKE_C_COMPILER=gcc", f"-DCMAKE_C_FLAGS={flags}"],
        *["-DCMAKE_CXX_COMPILER=g++", f"-DCMAKE_CXX_FLAGS={flags}"],
    )
    run("cmake", "--build", f"{language}/build", "--parallel", "2")
    run(
        *["ctest", "--test-dir", f"{language}/build"],
        *["--output-on-failure", "--no-tests=error"],
    )


def check_archive(prefix):
    # The default, xz, takes far longer.
    config = build / "CPackConfig.cmake"
    run("cpack", "--config", config, "-G", "TZST", "-B", Path("packed").absolute())
    [archive] = Path("packed").glob("tally-*.tar.zst")
    listed = run("cmake", "-E", "tar", "tf", archive).splitlines()
    names = {name.split("/", 1)[1] for name in listed if not name.endswith("/")}
    assert names == files_under(prefix), names ^ files_under(prefix)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    run("cmake", "--install", build, "--prefix", Path("first").absolute())
    prefix = Path("first").rename("moved here").absolute()
    for path in prefix.rglob("*.cmake"):
        assert str(examples.parent) not in path.read_text(), path
    tally = prefix / "bin" / "tally"
    assert str(prefix) in run("ldd", tally)
    check_archive(prefix)

    build_examples("cpp", prefix)
    build_examples("c", prefix)

    run(tally, "compile", "sum", "--form=grid rowRank=1", "--emit=executable", "-osum")
    assert run("c/build/row_sums", "sum") == "6 + 15 = 21\n"
    assert run("c/build/check_file", "sum", "sum") == "sum holds sum\n"
    assert "has no kernel 'max'" in run("c/build/check_file", "sum", "max", status=1)
    assert "libtally.so" not in run("ldd", "c/build/check_file")
