"""Runs the program that MAGNET_BUILD holds (build/cpu by default)."""

import contextlib
import json
import os
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from kill_and_resume import rank_pids

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MAGNET_BUILD", ROOT / "build/cpu")).resolve()
PATIENCE_SECONDS = 600
USERS_ENVIRONMENT = dict(os.environ)  # before any test changes it


def command(*args, ranks=None):
    start = [BUILD / "magnet"] if ranks is None else [ROOT / "launch/local.sh", ranks]
    return [str(word) for word in (*start, *args)]


def magnet(*args, ranks=None, status=0):
    """Runs magnet, alone or on `ranks` ranks, and checks its exit status."""
    result = subprocess.run(
        command(*args, ranks=ranks),
        capture_output=True,
        text=True,
        errors="replace",
        timeout=PATIENCE_SECONDS,
        env={**os.environ, "MAGNET_BUILD": str(BUILD)},
    )
    assert result.returncode == status, result.stderr
    return result


def magnet_json(*args, ranks=None):
    return json.loads(magnet(*args, "--json", ranks=ranks).stdout)


class Job:
    """magnet in the background. Leaving the `with` block kills what is left of it."""

    def __init__(self, *args, ranks=None):
        self.output = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            command(*args, ranks=ranks),
            stdout=self.output,
            stderr=self.output,
            env={**os.environ, "MAGNET_BUILD": str(BUILD)},
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            for pid in rank_pids(self.process.pid).values():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            self.process.kill()
        self.process.wait()
        self.output.close()

    def log(self):
        return Path(self.output.name).read_text(errors="replace")

    def send(self, number, rank=None):
        """Signals one rank, or else the process that was started."""
        os.kill(self.process.pid if rank is None else rank_pids(self.process.pid)[rank], number)

    def wait_until(self, ready):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not ready():
            assert self.process.poll() is None and time.monotonic() < deadline, self.log()
            time.sleep(0.005)

    def wait(self, status):
        """Checks the exit status, and returns all output."""
        assert self.process.wait(PATIENCE_SECONDS) == status, self.log()
        return self.log()
