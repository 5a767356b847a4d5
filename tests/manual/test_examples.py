"""Runs the examples as they stand in the manual."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from pages import README, Block, blocks
from programs import PROGRAMS

# What the JSON of each of the README's commands must say, by the command's first two words.
RESULTS: dict[str, Callable[[Any], bool]] = {
    "graph pagerank": lambda found: found["vertices"] == 2**16 and len(found["top"]) == 10,
    "graph leiden": lambda found: found["communities"] == 2,
    "train flowers.csv": lambda found: found["test_accuracy"] == 1,
    "rl train": lambda found: found["eval_return"] >= 475,
    "report run.json": lambda found: len(found["series"]) > 0,
    "topo": lambda found: found["workers"] >= 1,
}


def output_of(*command: str, folder: Path | None = None, **variables: str) -> str:
    return subprocess.check_output(command, cwd=folder, env=os.environ | variables, text=True)


@pytest.fixture
def folder(tmp_path: Path) -> Path:
    """Has the files that the README takes a reader to own."""
    two_circles = "Ann,Bo\nBo,Cy\nCy,Ann\nDi,Ed\nEd,Flo\nFlo,Di\nCy,Di\n"
    (tmp_path / "friends.csv").write_text("from,to\n" + two_circles)
    flowers = (f"1.{i},0.{i},daisy\n5.{i},2.{i},iris\n" for i in range(100))
    (tmp_path / "flowers.csv").write_text("length,width,species\n" + "".join(flowers))
    return tmp_path


@pytest.mark.parametrize("machine", [{}, {"HWLOC_SYNTHETIC": "pack:3 pu:1"}], ids=["real", "other"])
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.name)
def test_a_program_prints_what_stands_below_it(program: Block, machine: dict[str, Any]) -> None:
    assert output_of(os.environ["LOCKSTEP_PROGRAMS"], program.name, **machine) == program.output


def test_the_readmes_commands_do_their_jobs(folder: Path) -> None:
    ran = []
    for line in "".join(block.text for block in blocks(README, "sh")).splitlines():
        program, *words = shlex.split(line.replace("./dev run", "lockstep"), comments=True)
        if program == "lockstep":
            ran.append(" ".join(words[:2]))
            printed = output_of(os.environ["LOCKSTEP_COMMAND"], *words, "--json", folder=folder)
            assert RESULTS[ran[-1]](json.loads(printed)), f"{line} printed {printed}"
    assert ran == list(RESULTS)


def test_the_readmes_python_ranks_the_circle_that_keeps_its_links_first(folder: Path) -> None:
    (script,) = blocks(README, "python")
    printed = output_of(sys.executable, "-c", script.text, folder=folder)
    assert printed.index("Di") < printed.index("Ed") < printed.index("Flo")
