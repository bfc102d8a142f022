"""Runs the program that MAGNET_BUILD holds (build/cpu by default)."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MAGNET_BUILD", ROOT / "build/cpu")).resolve()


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
        timeout=600,
        env={**os.environ, "MAGNET_BUILD": str(BUILD)},
    )
    assert result.returncode == status, result.stderr
    return result


def magnet_json(*args, ranks=None):
    return json.loads(magnet(*args, "--json", ranks=ranks).stdout)
