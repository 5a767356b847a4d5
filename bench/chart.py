"""Draws docs/speed.svg from the README's table of speeds. Run it after changing that table."""

import math
from dataclasses import dataclass
from html import escape
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
README = ROOT / "README.md"
CHART = ROOT / "docs" / "speed.svg"
HEADING = "| Work | Lockstep | Against | Times faster |"

# An image cannot know the theme of the page around it, so these read on both white and black.
INK = "#747b85"
BAR = "#3584e4"

WIDTH, MARGIN, ROW = 800, 8, 22
PEER_RIGHT, BARS_LEFT, BARS_RIGHT = 434, 444, 744


@dataclass(frozen=True)
class Race:
    work: str  # empty where it is that of the row above
    peer: str
    least: str
    most: str  # equal to `least` unless the ratio is a range


def races_in(readme: str) -> list[Race]:
    if HEADING not in readme:
        raise ValueError(f"the README has no table that starts with {HEADING}")
    races = []
    for row in readme.split(HEADING)[1].split("\n\n")[0].splitlines()[2:]:
        work, _, peer, ratio = (cell.strip() for cell in row.replace("`", "").split("|")[1:-1])
        least, _, most = ratio.partition(" to ")
        if float(least) < 1:
            raise ValueError(f"the bars start at 1, and cannot show {row}")
        races.append(Race(work, peer, least, most or least))
    return races


def text(x: float, y: int, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{escape(words, quote=False)}</text>'


def bar(right: float, y: int, opacity: float) -> str:
    size = f'x="{BARS_LEFT}" y="{y - 11}" width="{right - BARS_LEFT:.0f}" height="13"'
    return f'<rect {size} fill="{BAR}" opacity="{opacity}"/>'


def draw(races: list[Race]) -> str:
    largest = max(10, *(float(race.most) for race in races))

    def place(ratio: float) -> float:
        return BARS_LEFT + (BARS_RIGHT - BARS_LEFT) * math.log(ratio, largest)

    bottom = ROW * (len(races) + 1) + MARGIN
    shapes = [text(PEER_RIGHT, ROW - 6, "Times faster than", "end")]
    for power in range(int(math.log10(largest)) + 1):
        x = place(10**power)
        shapes.append(f'<path d="M{x:.0f} {ROW}V{bottom}" stroke="{INK}" opacity="0.3"/>')
        shapes.append(text(x, ROW - 6, f"{10**power}×", "middle" if power else "start"))
    shapes.append(text(WIDTH - MARGIN, ROW - 6, "(log scale)", "end"))

    for row, race in enumerate(races, start=2):
        y, end = ROW * row - 2, place(float(race.most))
        label = race.least
        if race.work:
            shapes.append(text(MARGIN, y, race.work))
        shapes += [text(PEER_RIGHT, y, race.peer, "end"), bar(place(float(race.least)), y, 1)]
        if race.most != race.least:
            label += f" to {race.most}"
            shapes.append(bar(end, y, 0.35))
        shapes.append(text(end + 6, y, label))

    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}"'
            f' viewBox="0 0 {WIDTH} {bottom}"'
            f' font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}">',
            "<!-- Drawn by bench/chart.py from the README's table. -->",
            "<title>How many times faster Lockstep is than each peer</title>",
            *shapes,
            "</svg>\n",
        ]
    )


if __name__ == "__main__":
    CHART.write_text(draw(races_in(README.read_text("utf-8"))), "utf-8")
