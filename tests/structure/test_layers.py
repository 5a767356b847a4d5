"""Folders depend in one direction: each includes only what docs/architecture.md lets it."""

import re
from collections.abc import Iterator
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
HEADERS = ROOT / "include" / "lockstep"
TOPS = ("include", "support", "runtime", "plugins", "algorithms", "apps")
LIBRARIES = ("graph", "learn", "rl", "train")
BUILDS_ON = {"graph": ["input"], "rl": ["learn"], "train": ["input", "learn"]}

TABLE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
LAYERS = re.findall(r"^\| `((?:support|runtime)/\w+)` \|", TABLE, re.MULTILINE)


def part_of(file: Path) -> str:
    """A library's public headers count as a part of it."""
    if file.is_relative_to(HEADERS):
        first = file.relative_to(HEADERS).parts[0]
        if first in LIBRARIES:
            return f"algorithms/{first}"
        return "detail" if first == "detail" else "abi" if file.suffix == ".h" else "api"
    return "/".join(file.relative_to(ROOT).parent.parts[:2])


def may_use(part: str) -> set[str]:
    top, _, name = part.partition("/")
    if part in ("api", "detail"):
        return {"api", "detail"}
    if top in ("support", "runtime"):
        return {"abi", "api", "detail", *(LAYERS[: LAYERS.index(part)] if name else LAYERS)}
    shared = "api", "support/os", "support/text"
    if top == "algorithms":
        return {*shared, *(f"algorithms/{base}" for base in BUILDS_ON.get(name, []))}
    if top == "apps":
        return {*shared, "support/tuning", *(f"algorithms/{each}" for each in LIBRARIES)}
    return {"abi", "plugins/common"} if top == "plugins" else set()


def faults_in(file: Path, text: str) -> Iterator[str]:
    own = part_of(file)
    for name in re.findall(r'^#include (?:"|<(?=lockstep/))([^">]+)', text, re.MULTILINE):
        folders = file.parent, ROOT / own, *(ROOT / top for top in TOPS)
        places = [(folder / name).resolve() for folder in folders]
        used = next((place for place in places if place.exists()), None)
        if used is None:
            if not name.endswith(".inc"):  # those are generated
                yield f"{file} includes {name}, which is nowhere"
            continue
        is_private = not used.is_relative_to(HEADERS) or used.parent.name == "detail"
        from_outside = own.startswith("apps") and part_of(used).startswith("algorithms")
        if part_of(used) not in {own, *may_use(own)} or (is_private and from_outside):
            yield f"{file} includes {name}, of {part_of(used)}"


def test_the_table_has_every_folder() -> None:
    folders = [*ROOT.glob("support/*"), *ROOT.glob("runtime/*")]
    assert sorted(LAYERS) == sorted(str(f.relative_to(ROOT)) for f in folders if f.is_dir())


def test_no_file_includes_what_it_may_not() -> None:
    files = [file for top in TOPS for file in (ROOT / top).rglob("*.[ch]*") if file.is_file()]
    assert [fault for file in files for fault in faults_in(file, file.read_text("utf-8"))] == []


@pytest.mark.parametrize(
    ("file", "included"),
    [
        ("runtime/sync/new.cpp", '"workers/pool.hpp"'),
        ("runtime/sync/new.cpp", '"../workers/pool.hpp"'),
        ("runtime/rank/new.cpp", "<lockstep/graph/bfs.hpp>"),
        ("algorithms/graph/new.cpp", "<lockstep/detail/wait.hpp>"),
        ("algorithms/learn/new.cpp", "<lockstep/rl/policy.hpp>"),
        ("apps/cli/new.cpp", "<lockstep/learn/detail/digest.hpp>"),
        ("plugins/host/new.c", "<lockstep/runtime.hpp>"),
    ],
)
def test_a_wrong_direction_is_found(file: str, included: str) -> None:
    assert len(list(faults_in(ROOT / file, f"#include {included}\n"))) == 1
