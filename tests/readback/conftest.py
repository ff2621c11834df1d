"""Every test runs in a folder of its own, with the warpix that is first on the PATH."""

import subprocess

import pytest


@pytest.fixture
def sh(tmp_path, monkeypatch):
    """Runs a command line in bash, checks its exit code, and gives the finished process."""
    monkeypatch.chdir(tmp_path)

    def run(line, code=0):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-ec", line], capture_output=True, text=True, check=False
        )
        assert done.returncode == code, done.stderr
        return done

    return run
