"""What the tests of the installed package share. scripts/python-tests runs them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import magnet
import pytest
import torch

BIN = Path(sys.executable).parent
CORPUS = magnet.EXAMPLES / "corpus"
FILES = sorted((CORPUS / "fragments").iterdir())
SOURCES = [file.read_text() for file in FILES]
GEOMETRIC_IMPORTS = hasattr(torch.jit, "script")
needs_geometric = pytest.mark.skipif(
    not GEOMETRIC_IMPORTS,
    reason="PyTorch Geometric needs torch.jit.script, which this PyTorch lacks",
)
SMALL = {
    "model": {"width": 16, "heads": 2, "head_size": 8, "ffn_width": 24},
    "loss.embedding_steps": 0,
    "schedule.warmup_steps": 5,
    "train.batch_size": 8,
    "train.max_steps": 20,
    "train.log_every": 1,
    "train.precision": "fp32",
    "train.device": "cpu",
    "train.threads": 1,
    "eval.every_steps": 8,
}
SMALL_WORDS = [f"model.{key}={value}" for key, value in SMALL["model"].items()] + [
    f"{key}={value}" for key, value in SMALL.items() if key != "model"
]


def run(program, *words, status=0, **environment):
    """With no environment activated."""
    plain = {name: os.environ[name] for name in ("HOME", "MAGNET_CACHE")} | {"PATH": os.defpath}
    result = subprocess.run(
        [BIN / program, *map(str, words)],
        env=plain | environment,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert result.returncode == status, result.stdout + result.stderr
    return result


def command_json(*words):
    return json.loads(run("magnet", *words, "--json").stdout)


def losses(folder):
    return [row["loss"] for row in magnet.read_run(folder)]
