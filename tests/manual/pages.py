"""The manual's pages, and the fenced blocks in them."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
DOCS = ROOT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]

FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class Block:
    page: Path
    line: int
    text: str
    output: str | None  # the `text` block directly below it, if there is one

    @property
    def name(self) -> str:
        return f"{self.page.stem}_{self.line}"


def read(page: Path) -> str:
    return page.read_text("utf-8")


def blocks(page: Path, language: str) -> list[Block]:
    source = read(page)
    found = []
    for block in FENCED.finditer(source):
        if block[1] == language:
            below = FENCED.match(source, block.end() + len("\n\n"))
            output = below[2] if below and below[1] == "text" else None
            found.append(Block(page, source.count("\n", 0, block.start(2)) + 1, block[2], output))
    return found
