"""Each link and path in the manual leads somewhere, and the README leads to each page.

Usage: links.py ROOT
"""

import re
import sys
from pathlib import Path

from pages import pages_under, prose_of

SOURCE = r"`(?!mlir/|llvm/)([\w/]+/\w+\.(?:h|cpp|td|py|pyi|sh|cmake))`"


def anchors_of(page):
    """As GitHub makes them, which numbers a heading that comes again."""
    anchors = []
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        anchors.append(re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-"))
    return {
        f"{anchor}-{earlier}" if (earlier := anchors[:i].count(anchor)) else anchor
        for i, anchor in enumerate(anchors)
    }


def links_of(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page))
    for link in re.findall(r"\]\((?!https?:)([^)]*)\)", prose):
        path, _, anchor = link.partition("#")
        yield link, (page.parent / path).resolve() if path else page, anchor


def sources_named_in(page):
    return re.findall(SOURCE, prose_of(page))


def find_faults(root):
    files = [
        str(path)
        for folder in root.iterdir()
        if folder.name not in ("build", ".git")
        for path in folder.rglob("*")
    ]
    readme, *others = pages_under(root)
    for page in [readme, *others]:
        for link, target, anchor in links_of(page):
            if not target.exists() or (anchor and anchor not in anchors_of(target)):
                yield f"{page.relative_to(root)}: {link} leads nowhere"
        for name in sources_named_in(page):
            if not any(file.endswith(f"/{name}") for file in files):
                yield f"{page.relative_to(root)}: there is no {name}"
    listed = {target for _, target, _ in links_of(readme)}
    for page in others:
        if page not in listed:
            yield f"README.md: has no link to {page.relative_to(root)}"


sys.exit("\n".join(find_faults(Path(sys.argv[1]).resolve())) or None)
