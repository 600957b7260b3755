"""The pages of the manual, and the examples on them."""

import re

from tests.processes import ROOT

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def examples_of(page):
    """The language and the code of each block, but for those of plain `text`."""
    blocks = re.findall(r"^```(\w*)\n(.*?)^```", PAGES[page].read_text(), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in blocks if language != "text"]
