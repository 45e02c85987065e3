# REQUIRES: mpi
# RUN: %python %s %build %examples
"""Builds the example against an installed Tally, in both of the manual's ways."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

build, examples = map(Path, sys.argv[1:])


def run(*command, status=0):
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == status, f"{command}\n{done.stdout}{done.stderr}"
    return done.stderr if status else done.stdout


def check_manual():
    def tokens_of(code):
        return re.sub(r"//.*|\s", "", code)

    sources = [examples / "mpi/across_ranks.cpp", Path(__file__).parent / "OpTest.cpp"]
    tested = "".join(tokens_of(path.read_text()) for path in sources)
    page = (examples.parent / "docs/mpi.md").read_text()
    shown = re.findall(r"```cpp\n(.*?)```", page, re.DOTALL)
    assert shown
    for code in shown:
        assert tokens_of(code) in tested, f"no test runs\n{code}"


check_manual()
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    prefix = Path("prefix").absolute()
    run("cmake", "--install", build, "--prefix", prefix)
    [library] = prefix.rglob("libtally.so")
    assert not re.search("NEEDED.*mpi", run("llvm-readelf", "--dynamic", library))

    shutil.copytree(examples / "mpi", "mpi")
    configure = [
        *["cmake", "-S", "mpi", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"],
        *["-DCMAKE_CXX_COMPILER=g++", "-DCMAKE_NO_SYSTEM_FROM_IMPORTED=ON"],
        "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Wpedantic -Werror",
    ]
    no_mpi = "-DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON"
    assert "component MPI is missing" in run(*configure, "-Bnone", no_mpi, status=1)
    run(*configure, "-Bbuild")
    run("cmake", "--build", "build")
    run(
        *["mpicxx", "-std=c++20", "mpi/across_ranks.cpp", f"-I{prefix}/include"],
        *[f"-L{library.parent}", "-ltally", f"-Wl,-rpath,{library.parent}"],
    )

    alone = run("mpiexec", "-n", "1", "build/across_ranks")
    assert re.fullmatch(r"sum 0\.69314\d+, largest terms 1 and -0\.5\n", alone), alone
    assert run("mpiexec", "-n", "3", "build/across_ranks") == alone
    assert run("mpiexec", "-n", "4", "./a.out") == alone
