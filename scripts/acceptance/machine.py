"""What this machine has. Nothing here imports torch, which takes seconds."""

import json
import os
import platform
import re
import subprocess
from importlib import metadata, util
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
OFFLINE = ROOT / "offline"  # only a bundle has it


def printed_by(*command: object) -> str:
    """Empty if the program is missing or fails."""
    words = [str(word) for word in command]
    try:
        return subprocess.run(words, capture_output=True, text=True, check=True, timeout=60).stdout
    except (OSError, subprocess.SubprocessError):
        return ""


def gpus() -> list[dict[str, str]]:
    fields = ["name", "memory.total", "driver_version"]
    lines = printed_by("nvidia-smi", f"--query-gpu={','.join(fields)}", "--format=csv,noheader")
    return [
        dict(zip(["name", "memory", "driver"], line.rsplit(", ", 2), strict=False))
        for line in lines.splitlines()
    ]


def is_emulated(build: Path) -> bool:
    return '"emulated GPU"' in printed_by(build / "magnet", "doctor", "--json")


def torch_folder() -> Path | None:
    spec = util.find_spec("torch")
    return Path(spec.origin).parent if spec and spec.origin else None


def hardware() -> dict[str, Any]:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "system": platform.platform(),
        "processor": processor[1] if processor else platform.machine(),
        "cores": len(os.sched_getaffinity(0)),
        "memory_bytes": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"),
        "gpus": gpus(),
    }


def commit() -> str | None:
    if OFFLINE.is_dir():
        return str(json.loads((OFFLINE / "contents.json").read_bytes())["commit"])
    return printed_by("git", "-C", ROOT, "describe", "--always", "--dirty").strip() or None


def version_of(program: str) -> str | None:
    lines = printed_by(program, "--version").splitlines()
    return next((line for line in lines if re.search(r"\d+\.\d+", line)), None)


def versions() -> dict[str, str | None]:
    torch = next(iter(metadata.distributions(name="torch")), None)
    return {
        "commit": commit(),
        "python": platform.python_version(),
        "torch": torch.version if torch else None,
        "compiler": version_of(os.environ.get("CXX", "c++")),
        "cmake": version_of("cmake"),
        "nvcc": version_of("nvcc"),
    }
