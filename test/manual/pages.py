"""The manual's pages, and their fenced blocks."""

import re
from dataclasses import dataclass

FENCED = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass
class Block:
    line: int
    language: str
    file: str | None
    text: str


def pages_under(root):
    return [root / "README.md", *sorted(root.glob("docs/**/*.md"))]


def blocks_of(page):
    text = page.read_text()
    return [
        Block(text.count("\n", 0, found.start()) + 1, *found.groups())
        for found in FENCED.finditer(text)
    ]


def prose_of(page):
    return FENCED.sub("", page.read_text())
