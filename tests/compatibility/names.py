"""Lists what the command and the Python package offer, or checks that a list is still offered.

Usage: names.py LOCKSTEP [LIST]

A line is an owner, a colon and its names: a subcommand's flags, a module's or a class's members, or
a function's parameters, each after its position if it has one.
"""

import importlib
import inspect
import sys
from collections.abc import Iterator
from pathlib import Path

from command import flags, helps

Offer = tuple[str, list[str]]

# Objects of the other classes come only from the package's functions.
CONSTRUCTED = ("lockstep.Barrier", "lockstep.DynamicBarrier", "lockstep.ProcessGroup")


def parameters(function: object) -> list[str]:
    if not inspect.isfunction(function):
        return []
    return [
        name if parameter.kind is parameter.KEYWORD_ONLY else f"{place}:{name}"
        for place, (name, parameter) in enumerate(inspect.signature(function).parameters.items())
        if name not in ("self", "cls")
    ]


def offers_of(owner: str, thing: object) -> Iterator[Offer]:
    if not inspect.isclass(thing):
        yield owner, parameters(thing)
        return
    members: dict[str, object] = {}
    for base in reversed(thing.__mro__):
        if base.__module__.startswith("lockstep"):
            members |= dict.fromkeys(inspect.get_annotations(base)) | vars(base)
    public = sorted(name for name in members if not name.startswith("_"))
    yield owner, public
    for name in ["__init__", *public] if owner in CONSTRUCTED else public:
        member = members.get(name)
        yield f"{owner}.{name}", parameters(getattr(member, "__func__", member))


def offers(command: str) -> Iterator[Offer]:
    for words, text in helps(command):
        yield f"lockstep {words}", sorted(flags(text))
    for owner in ("lockstep", "lockstep.graph", "lockstep.rl"):
        module = importlib.import_module(owner)
        yield owner, module.__all__
        for name in module.__all__:
            yield from offers_of(f"{owner}.{name}", getattr(module, name))


def main() -> None:
    offered = {owner: names for owner, names in offers(sys.argv[1]) if names}
    if len(sys.argv) == 2:
        for owner, names in offered.items():
            print(f"{owner}:", *names)
        return
    lost = []
    for line in Path(sys.argv[2]).read_text("utf-8").splitlines():
        owner, _, listed = line.partition(": ")
        lost += [
            f"{owner}: {name}" for name in listed.split() if name not in offered.get(owner, [])
        ]
    if lost:
        sys.exit("no longer offered:\n" + "\n".join(lost))


if __name__ == "__main__":
    main()
