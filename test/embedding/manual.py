# RUN: %python %s %root
"""Each C++ example of the manual is in a test or an example that runs."""

import re
import sys
from pathlib import Path


def tokens_of(code: str) -> str:
    return re.sub(r"//.*|\s", "", code)


root = Path(sys.argv[1])
sources = ["test/api/ManualTest.cpp", "examples/cpp/transform_reduce.cpp"]
tested = "".join(tokens_of((root / name).read_text()) for name in sources)
for page in ["docs/cpp.md", "docs/thrust.md"]:
    examples = re.findall(r"```cpp\n(.*?)```", (root / page).read_text(), re.DOTALL)
    assert examples, f"{page} has no example"
    for example in examples:
        assert tokens_of(example) in tested, f"{page}: no test runs\n{example}"
