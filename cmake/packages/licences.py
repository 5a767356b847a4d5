"""Collects the licences of what a package or wheel carries: licences.py FOLDER FILE..."""

import re
import shutil
import subprocess
import sys
from pathlib import Path


def copy_licences(files: list[Path], folder: Path) -> None:
    """Copies those of the system's packages that own `files`, a folder for each package."""
    owners = {}
    unknown = []
    for file in files:
        if found := _from_dpkg(file) or _from_rpm(file):
            owners[found[0]] = found[1]
        else:
            unknown.append(file.name)

    folder.mkdir(parents=True, exist_ok=True)
    for owner, texts in owners.items():
        (folder / owner).mkdir(exist_ok=True)
        for text in texts:
            shutil.copyfile(text, folder / owner / text.name)
    if unknown:
        note = f"Before passing this on, add the licences of {', '.join(unknown)}.\n"
        (folder / "MISSING.txt").write_text(note)
        print("warning:", note, file=sys.stderr)


def _from_dpkg(file: Path) -> tuple[str, list[Path]] | None:
    # A package may list under /lib what lies in /usr/lib.
    owners = _ask("dpkg-query", "-S", str(file), str(file).removeprefix("/usr"))
    if not owners:
        return None
    package = owners[0].partition(":")[0]
    notice = Path("/usr/share/doc", package, "copyright")
    if not notice.is_file():
        return None
    cited = re.findall(r"/usr/share/common-licenses/[\w.+-]*\w", notice.read_text(errors="replace"))
    return package, [notice, *filter(Path.is_file, map(Path, cited))]


def _from_rpm(file: Path) -> tuple[str, list[Path]] | None:
    texts = [Path(line) for line in _ask("rpm", "-qf", "--licensefiles", str(file))]
    texts = [text for text in texts if text.is_file()]
    return (texts[0].parent.name, texts) if texts else None


def _ask(*command: str) -> list[str]:
    if shutil.which(command[0]) is None:
        return []
    return subprocess.run(command, capture_output=True, text=True).stdout.splitlines()


if __name__ == "__main__":
    copy_licences([Path(file) for file in sys.argv[2:]], Path(sys.argv[1]))
