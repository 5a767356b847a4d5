"""nanobind is compiled into the extension, and comes from pip rather than from the system."""

import shutil
from importlib import metadata
from pathlib import Path


def copy_nanobind_licence(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for text in _of_nanobind():
        shutil.copyfile(text, folder / text.name)
    (folder / "robin_map.txt").write_text(_robin_map_notice())


def _of_nanobind() -> list[Path]:
    files = metadata.files("nanobind") or []
    return [Path(file.locate()) for file in files if file.name.startswith("LICENSE")]


def _robin_map_notice() -> str:
    """nanobind compiles in this hash table, whose licence is the comment that opens its header."""
    header = "nanobind/ext/robin_map/include/tsl/robin_map.h"
    text = metadata.distribution("nanobind").locate_file(header).read_text()
    return text[: text.index("*/") + 2] + "\n"
