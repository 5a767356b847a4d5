"""Keeps the reference pages, the links and the chart in step with what they describe."""

import os
import re
import runpy
from collections.abc import Iterator
from pathlib import Path

from command import flags, helps
from pages import DOCS, FENCED, PAGES, README, ROOT, read

PRODUCT = ("include", "runtime", "support", "algorithms", "plugins", "apps")


def prose(page: Path) -> str:
    return FENCED.sub("", read(page))


def links(page: Path) -> Iterator[tuple[Path, str]]:
    """The file and the anchor of each link that stays in the repository."""
    for target in re.findall(r"\]\(([^):]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page: Path) -> set[str]:
    """As GitHub makes them of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading() -> None:
    broken = [
        f"{page.name}: {file.name}#{anchor}"
        for page in PAGES
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_links_to_every_page() -> None:
    assert set(PAGES) - {file for file, _ in links(README)} == {README}


def test_the_api_reference_links_to_every_public_header() -> None:
    public = {file for file in ROOT.glob("include/**/*.h*") if file.parent.name != "detail"}
    assert public == {file for file, _ in links(DOCS / "api.md") if file.suffix != ".md"}


def test_every_flag_is_in_the_command_reference_or_on_the_page_that_it_gives() -> None:
    reference = DOCS / "command.md"
    described = {}
    for row in re.findall(r"^\| .*", read(reference), re.MULTILINE):
        pages = [reference, *(DOCS / name for name in re.findall(r"\(([\w-]+\.md)", row))]
        for name in re.findall(r"`([a-z ]+)[^`]*`", row.split("|")[1]):
            described[name.strip()] = flags("".join(map(prose, pages)))

    offered = dict(helps(os.environ["LOCKSTEP_COMMAND"]))
    assert "graph pagerank" in offered
    assert [name for name in offered if name not in described] == []
    missing = [(name, flag) for name in offered for flag in flags(offered[name]) - described[name]]
    assert missing == []


def test_the_variables_in_the_reference_are_those_that_the_code_reads() -> None:
    sources = [
        file
        for folder in PRODUCT
        for file in (ROOT / folder).rglob("*")
        if file.suffix in (".c", ".cpp", ".hpp", ".py")
    ]
    in_code = {name for file in sources for name in re.findall(r'"(LOCKSTEP_\w+)"', read(file))}
    listed = re.findall(r"`(LOCKSTEP_\w+)`", read(DOCS / "environment-variables.md"))
    assert in_code == set(listed)


def test_the_chart_is_that_of_the_readmes_table() -> None:
    chart = runpy.run_path(str(ROOT / "bench" / "chart.py"))
    drawn = chart["draw"](chart["races_in"](read(README)))
    assert drawn == read(chart["CHART"]), "run python3 bench/chart.py"
