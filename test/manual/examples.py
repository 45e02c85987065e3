"""Runs the manual's examples, as docs/development.md describes.

Usage: examples.py ROOT BUILD SCRATCH [PAGE...]
"""

import functools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from pages import blocks_of, pages_under
from samples import write_samples

root, build, scratch = (Path(word).resolve() for word in sys.argv[1:4])


class WrongExampleError(Exception):
    pass


def run(command, text=""):
    # So that `auto` means the CPU, and `~` is the page's own folder.
    settings = {"CUDA_VISIBLE_DEVICES": "", "HOME": os.getcwd()}
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", f"exec 2>&1\n{command}"],
        env=os.environ | settings,
        input=text,
        stdout=subprocess.PIPE,
        text=True,
    )


def shows(shown, output):
    """Spacing, the names of MLIR's values and the number of cores may differ."""

    def blur(text):
        return " ".join(
            re.sub(r"%[\w-]+(:\d+|#\d+)?|\d+ threads?\)", "%", text).split()
        )

    first, *rest = (blur(part) for part in shown.split("..."))
    output = blur(output)
    if not rest:
        return output == first
    position = len(first) if output.startswith(first) else -1
    for part in rest[:-1]:
        if position < 0 or (position := output.find(part, position)) < 0:
            return False
        position += len(part)
    return position >= 0 and output[position:].endswith(rest[-1])


def check_session(text):
    for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
        command, shown = re.split(r"(?<!\\)\n", step, maxsplit=1)
        done = run(command)
        if bool(done.returncode) != ("error: " in shown) or (
            shown.strip() and not shows(shown, done.stdout)
        ):
            raise WrongExampleError(
                f"`{command}` gives status {done.returncode} and\n{done.stdout[:5000]}"
            )


def check_mlir(text):
    """A kernel or function must be valid, and a part of one must parse."""
    if text.startswith("#"):
        attributes = re.split(r"^(?=#)", text, flags=re.MULTILINE)[1:]
        text = f"module attributes {{tally.shown = [{','.join(attributes)}]}} {{}}"
    is_whole = re.search(r"^(tally\.kernel|func\.func|module)", text, re.MULTILINE)
    unverified = "--mlir-very-unsafe-disable-verifier-on-parsing --verify-each=0"
    done = run(f"tally-opt {'' if is_whole else unverified}", text)
    causes = set(re.findall(r"error: (.*)", done.stdout))
    if done.returncode and (is_whole or causes != {"use of undeclared SSA value name"}):
        raise WrongExampleError(done.stdout)


def tokens_of(code):
    return re.sub(r"//.*|\s", "", code)


@functools.cache
def tested_code():
    paths = [*root.glob("test/**/*"), *root.glob("examples/**/*")]
    sources = [path for path in paths if path.suffix in (".c", ".cpp", ".txt")]
    return "\n".join(tokens_of(path.read_text()) for path in sources)


def check(block):
    if block.file and block.file.startswith("examples/"):
        if tokens_of(block.text) != tokens_of(Path(block.file).read_text()):
            raise WrongExampleError(f"differs from {block.file}")
    elif block.file:
        Path(block.file).write_text(block.text)
    elif block.text.startswith("$ "):
        check_session(block.text)
    elif block.language == "mlir" and "..." not in block.text:
        check_mlir(block.text)
    elif block.language in ("c", "cpp") and tokens_of(block.text) not in tested_code():
        raise WrongExampleError("no test or example has this code")


def find_faults(page):
    name = page.relative_to(root)
    folder = scratch / name.with_suffix("")
    folder.mkdir(parents=True)
    os.chdir(folder)
    os.symlink(build, "build")
    os.symlink(root / "examples", "examples")
    # A tutorial must make all that it uses.
    if name.parent == Path("docs"):
        write_samples()
    faults = []
    for block in blocks_of(page):
        try:
            check(block)
        except WrongExampleError as error:
            faults.append(f"{name}:{block.line}: {error}")
    if not faults:
        shutil.rmtree(folder)
    return faults


shutil.rmtree(scratch, ignore_errors=True)
pages = [root / name for name in sys.argv[4:]] or pages_under(root)
sys.exit("\n".join(fault for page in pages for fault in find_faults(page)) or None)
