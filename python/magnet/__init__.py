"""Finds clones in Java, C, C++ and Python code, and trains the models that do so.

>>> import magnet
>>> model = magnet.load()
>>> vectors = model.embed(["def twice(a):\\n    return 2 * a"], language="python")

Importing the package loads neither PyTorch nor MPI, and sets no signal handler.
"""

from importlib.metadata import version
from pathlib import Path

import _magnet_install

from magnet._commands import evaluate, preprocess, scan, search
from magnet._dataset import Dataset
from magnet._errors import InputError
from magnet._graphs import Function, Node, graphs
from magnet._model import Comparison, Model, load
from magnet._rows import read_run, read_sweep
from magnet._training import CONFIGS, train

_magnet_install.matching_torch()

__version__ = version("magnet-clones")

#: A small labelled corpus, and a notebook that uses it.
EXAMPLES: Path = _magnet_install.SHARE / "examples"

__all__ = [
    "CONFIGS",
    "EXAMPLES",
    "Comparison",
    "Dataset",
    "Function",
    "InputError",
    "Model",
    "Node",
    "evaluate",
    "graphs",
    "load",
    "preprocess",
    "read_run",
    "read_sweep",
    "scan",
    "search",
    "train",
]
