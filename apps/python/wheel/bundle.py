"""Puts the native files into the package, with private copies of the libraries that they need.

Another package in the process may bring another oneTBB or hwloc, and even make its symbols global.
So the copies get names of their own, and so do the symbols that they define.
"""

import argparse
import functools
import hashlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from licences import copy_licences
from nanobind_licence import copy_nanobind_licence

# The C and C++ runtimes, which a process must not have two of.
SYSTEM = re.compile(r"(ld-.*|ld64|lib(c|c\+\+|c\+\+abi|dl|gcc_s|m|pthread|rt|stdc\+\+))\.so\b")
SYMBOL_SUFFIX = ".lockstep"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def libraries_of(file: Path) -> dict[str, Path]:
    """All that loading it loads, by the names under which they are asked for."""
    found = dict(re.findall(r"^\s*(\S+) => (.+?)(?: \(0x.*)?$", output_of("ldd", file), re.M))
    if missing := [name for name, path in found.items() if path == "not found"]:
        raise SystemExit(f"{file} needs {', '.join(missing)}, which the loader cannot find")
    return {Path(name).name: Path(path).resolve() for name, path in found.items()}


def carried_by(file: Path) -> dict[str, Path]:
    return {name: path for name, path in libraries_of(file).items() if not SYSTEM.match(name)}


def private_name(library: Path) -> str:
    digest = hashlib.sha256(library.read_bytes()).hexdigest()[:8]
    return library.name.replace(".so", f"-lockstep-{digest}.so", 1)


def forget_plugin_folder(hwloc: Path) -> None:
    """The system's plug-ins were built for its own hwloc, and Lockstep needs none of them."""
    folder = re.compile(rb"(?<=\0)/[\w/.+-]*/lib[\w/.+-]*/hwloc(?=\0)")
    hwloc.write_bytes(folder.sub(lambda found: bytes(len(found[0])), hwloc.read_bytes()))


class Bundler:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self._symbols: dict[Path, set[str]] = {}

    def add_own(self, file: Path, to: Path, run_path: str) -> None:
        to.parent.mkdir(parents=True, exist_ok=True)
        output_of(self._options.strip, "-o", to, file)  # first, as it can break a patched file
        self._relink(file, to, set(), run_path)

    def add_library(self, library: Path, folder: Path) -> None:
        copy = folder / private_name(library)
        shutil.copyfile(library, copy)
        if library.name.startswith("libhwloc"):
            forget_plugin_folder(copy)
        self._patch(copy, "--set-soname", copy.name)
        self._relink(library, copy, self._symbols_of(library), "$ORIGIN")

    def _relink(self, original: Path, copy: Path, own_symbols: set[str], run_path: str) -> None:
        carried = carried_by(original)
        renamed = own_symbols.union(*map(self._symbols_of, carried.values()))
        # A library may repeat one of the C++ runtime's templates.
        for name, library in libraries_of(original).items():
            if name not in carried:
                renamed -= self._symbols_of(library)
        if renamed:
            with tempfile.NamedTemporaryFile("w") as names:
                names.writelines(f"{name} {name}{SYMBOL_SUFFIX}\n" for name in sorted(renamed))
                names.flush()
                self._patch(copy, "--rename-dynamic-symbols", names.name)
        for name, library in carried.items():
            self._patch(copy, "--replace-needed", name, private_name(library))
        self._patch(copy, "--set-rpath", run_path)

    def _symbols_of(self, library: Path) -> set[str]:
        if library not in self._symbols:
            listing = output_of(self._options.nm, "-D", "-P", "--defined-only", library)
            # Those of type A are the names of versions.
            self._symbols[library] = set(re.findall(r"^([^@\s]+)\S* [^A]", listing, re.M))
        return self._symbols[library]

    def _patch(self, file: Path, *change: str) -> None:
        output_of(self._options.patchelf, *change, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path)
    for option in ("--patchelf", "--nm", "--strip", "--module", "--command"):
        parser.add_argument(option, type=Path, required=True)
    for option in ("--plugin", "--header"):
        parser.add_argument(option, type=Path, action="append", default=[])
    options = parser.parse_args()

    package = options.package
    bundler = Bundler(options)
    # Plug-ins are looked for in each folder named `lockstep` on the run path.
    module, command = options.module, options.command
    bundler.add_own(module, package / module.name, "$ORIGIN/lib:$ORIGIN/lib/lockstep")
    bundler.add_own(command, package / "bin/lockstep", "$ORIGIN/../lib:$ORIGIN/../lib/lockstep")
    for plugin in options.plugin:
        bundler.add_own(plugin, package / "lib/lockstep" / plugin.name, "$ORIGIN/..")

    own = [module, command, *options.plugin]
    libraries = sorted({library for file in own for library in carried_by(file).values()})
    (package / "lib").mkdir(exist_ok=True)
    for library in libraries:
        bundler.add_library(library, package / "lib")
    copy_licences([*libraries, *options.header], package / "licences")
    copy_nanobind_licence(package / "licences/nanobind")


if __name__ == "__main__":
    main()
