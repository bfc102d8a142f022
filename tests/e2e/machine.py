"""For tests that depend on the machine: what it offers, and waiting for its processes."""

import os
import shutil
from pathlib import Path

import pytest

from cluster.waiting import wait_until as wait_until


def require(condition, reason):
    """Skips a test that this machine cannot run. In CI, where all must run, it fails instead."""
    if not condition:
        (pytest.fail if os.environ.get("MAGNET_REQUIRE_CLUSTER") else pytest.skip)(reason)


def require_root_and(*programs):
    require(os.geteuid() == 0, "not run as root")
    missing = [name for name in programs if not shutil.which(name)]
    require(not missing, f"not installed: {', '.join(missing)}")


def processes_of(run):
    """The live launchers and ranks that were told to train in this folder."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            if os.fsencode(f"out={run}") in path.read_bytes().split(b"\0"):
                found.append(int(path.parent.name))
        except OSError:  # it has just ended
            continue
    return found
