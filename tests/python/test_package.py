"""The package as a whole: its import and its stubs."""

import subprocess
import sys
from pathlib import Path

import lockstep


def test_the_stub_is_that_of_the_module(tmp_path):
    fresh = tmp_path / "_native.pyi"
    command = [sys.executable, "-m", "nanobind.stubgen", "-q", "-m", "lockstep._native"]
    subprocess.run([*command, "-o", fresh], check=True)
    kept = Path(lockstep.__file__).with_name("_native.pyi")
    assert kept.read_text() == fresh.read_text(), "build the target python_stubs"
