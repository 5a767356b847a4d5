"""What a wheel holds, in a new virtual environment.

Under CTest that is the build's own component `python`, so nothing is compiled twice. With
`./dev test wheel` it is a real wheel, which pip builds from the source distribution.
"""

import json
import os
import subprocess
import sysconfig
import venv
from pathlib import Path

import numpy
import pytest

WHEEL, BUILD = os.environ.get("LOCKSTEP_WHEEL"), os.environ.get("LOCKSTEP_BUILD_FOLDER")
pytestmark = pytest.mark.skipif(not (WHEEL or BUILD), reason="run it through ./dev test")

CARRIED = ["libtbb.so.12", "libhwloc.so.15", "libhwy.so.1", "libexpat.so.1"]
BARE = {"PATH": os.defpath}

WORK = """
        import lockstep
        with open(__file__ + ".graphml", "w") as file:
            file.write('<graphml><graph><node id="a"/><node id="b"/></graph></graphml>')
        assert lockstep.graph.load(file.name).vertex_count == 2
        lattice = lockstep.graph.generate("grid:30")
        assert lockstep.graph.leiden(lattice, workers=2).modularity > 0.7
        assert lockstep.graph.pagerank(lattice, workers=2).converged
        lockstep.rl.train("CartPole-v1", steps=1)
"""


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("venv")
    venv.create(home, symlinks=True, with_pip=bool(WHEEL))
    if WHEEL:
        subprocess.run([home / "bin/pip", "install", "-q", WHEEL], check=True)
        return home
    site = package_in(home).parent
    install = [os.environ["LOCKSTEP_CMAKE"], "--install", BUILD, "--component", "python"]
    subprocess.run([*install, "--prefix", site], check=True)
    for part in Path(numpy.__file__).parents[1].glob("numpy*"):
        (site / part.name).symlink_to(part)
    return home


def package_in(home):
    return Path(sysconfig.get_path("platlib", "venv", {"base": home, "platbase": home}), "lockstep")


def outsiders(loader_log, home):
    """The libraries that came from outside the package and are not the C or C++ runtime."""
    lines = loader_log.splitlines()
    loaded = {Path(line.split("calling init: ")[1]) for line in lines if "calling init: " in line}
    assert any(path.name.startswith("libtbb") for path in loaded)
    runtime = "ld-", "libc.", "libdl.", "libgcc_s.", "libm.", "libpthread.", "librt.", "libstdc++."
    outside = [path for path in loaded if not path.is_relative_to(package_in(home))]
    return [path for path in outside if not path.name.startswith(runtime)]


def test_the_package_loads_no_library_of_the_systems(home, run_python):
    # Python and NumPy have libraries of their own, which come before the mark.
    before = "import ctypes, hashlib, os, tempfile, numpy.random\nos.write(2, b'Ours:')\n"
    script = before + "if True:" + WORK
    ended = run_python(script, python=home / "bin/python", env={**BARE, "LD_DEBUG": "libs"})
    found = outsiders(ended.stderr.partition("Ours:")[2], home)
    assert [path for path in found if ".cpython-" not in path.name] == []


def test_the_command_loads_none_either_and_finds_its_plugins(home):
    command = [home / "bin/lockstep"] if WHEEL else [home / "bin/python", "-m", "lockstep"]
    listed = subprocess.run([*command, "devices", "--json"], env=BARE, capture_output=True)
    assert "host:0" in [each["id"] for each in json.loads(listed.stdout)["devices"]]

    command = [package_in(home) / "bin/lockstep", "graph", "pagerank", "--generate", "grid:9"]
    ended = subprocess.run(command, env={"LD_DEBUG": "libs"}, capture_output=True, text=True)
    assert ended.returncode == 0
    assert outsiders(ended.stderr, home) == []


def test_other_copies_of_its_libraries_stand_in_for_nothing(home, run_python):
    """Even with global symbols, as the system's copies have here."""
    before = f"import ctypes\nfor name in {CARRIED}: ctypes.CDLL(name, ctypes.RTLD_GLOBAL)\n"
    script = before + "if True:" + WORK
    ended = run_python(script, python=home / "bin/python", env={**BARE, "LD_DEBUG": "bindings"})
    ours = [line for line in ended.stderr.splitlines() if f"file {package_in(home)}" in line]
    assert any("/libtbb-lockstep-" in line.partition(" to ")[2] for line in ours)
    assert [line for line in ours if any(f"/{name} " in line for name in CARRIED)] == []


def test_it_has_its_types_and_the_licences_of_what_it_carries(home):
    package = package_in(home)
    assert (package / "py.typed").exists() and (package / "_native.pyi").exists()
    owners = " ".join(text.parent.name for text in package.glob("licences/*/*"))
    carried = ["tbb", "hwloc", "boost", "expat", "fmt", "cli11", "xxhash", "random123", "nanobind"]
    assert [name for name in carried if name not in owners.lower()] == []
    assert not (package / "licences/MISSING.txt").exists()
