"""What the `lockstep` command says of itself."""

import re
import subprocess
from collections.abc import Iterator


def helps(command: str, *words: str) -> Iterator[tuple[str, str]]:
    """The name and the help of each subcommand that has no others below it."""
    text = subprocess.check_output([command, *words, "--help"], text=True)
    listed = re.search(r"^subcommands:\n(.*?)\n\n", text, re.MULTILINE | re.DOTALL | re.IGNORECASE)
    if not listed:
        yield " ".join(words), text
        return
    for word in re.findall(r"^  (\w+)", listed[1], re.MULTILINE):
        yield from helps(command, *words, word)


def flags(text: str) -> set[str]:
    return set(re.findall(r"--[a-z][a-z-]*", text))
