"""Runs the manual's examples.

A page's blocks share their variables and run in order: `python` blocks as code, and
`pycon` blocks as doctests. One fenced as `py` is a fragment, and does not run.
"""

import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```(python|pycon)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def run_examples(page):
    """Returns how many blocks ran. Errors name the page's own lines."""
    text = page.read_text()
    variables = {"__name__": "example"}
    blocks = list(BLOCK.finditer(text))
    for block in blocks:
        language, code = block.groups()
        line = text.count("\n", 0, block.start(2))
        if language == "python":
            exec(compile("\n" * line + code, page, "exec"), variables)
            continue
        test = doctest.DocTestParser().get_doctest(code, {}, page.name, str(page), line)
        test.globs = variables
        runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS)
        assert not runner.run(test, clear_globs=False).failed
    return len(blocks)


@pytest.mark.parametrize(
    "page",
    ["README.md", "docs/tutorials/python.md", "docs/python.md", "docs/pytorch.md"],
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples(ROOT / page) > 0


@pytest.mark.parametrize("block", ["python\nassert n == 3", "pycon\n>>> n\n3"])
def test_a_wrong_example_fails(block, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```python\nn = 2\n```\n\n```{block}\n```\n")
    with pytest.raises(AssertionError):
        run_examples(page)
