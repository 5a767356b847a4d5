"""Writes the manual's whole C++ programs as one file, so that the headers are compiled once.

Usage: programs.py FILE.cpp. The program that it makes runs the one that its argument names.
"""

import re
import sys
from pathlib import Path

from pages import DOCS, README, blocks

# Every C++ block of these pages is a whole program. The other pages have fragments.
PROGRAMS = [
    block
    for page in (README, DOCS / "guide.md", DOCS / "migrating.md")
    for block in blocks(page, "cpp")
]

INCLUDE = re.compile(r"^#include <.*$", re.MULTILINE)


def joined() -> str:
    includes, bodies, calls = ["#include <string_view>"], [], []
    for program in PROGRAMS:
        includes += INCLUDE.findall(program.text)
        # Only the real `main` may leave out its return.
        body = INCLUDE.sub("", program.text).replace("int main()", "void main()")
        bodies.append(
            f'namespace {program.name} {{\n#line {program.line} "{program.page}"\n{body}}}'
        )
        calls.append(f'  if (name == "{program.name}") {program.name}::main();')
    main = [
        "int main(int, char** argv) {",
        "  const std::string_view name = argv[1];",
        *calls,
        "}\n",
    ]
    return "\n".join(includes + bodies + main)


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(joined(), "utf-8")
