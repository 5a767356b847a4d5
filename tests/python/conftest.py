import subprocess
import sys
import textwrap

import pytest


@pytest.fixture
def run_python(tmp_path):
    """Runs a script in a new interpreter, and returns how that went once it has succeeded."""

    def run(script, *arguments, python=sys.executable, env=None):
        file = tmp_path / "script.py"
        file.write_text(textwrap.dedent(script))
        command = [python, file, *arguments]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=100, env=env)
        assert ended.returncode == 0, ended.stderr
        return ended

    return run
