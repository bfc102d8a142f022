"""The calls that work on folders. Each runs the command of its name in a process of its own."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence

import _magnet_install

from magnet._errors import InputError
from magnet._model import Model
from magnet._native import split_device
from magnet._types import PathLike, Row

BAD_INPUT = 2
ERROR_START = "magnet: "
# If a launcher started Python, the command must not take itself for one of that job's ranks.
RANK_VARIABLES = ("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_STEP_NUM_TASKS")


def preprocess(source: PathLike, out: PathLike, **options: object) -> Row:
    """Turns a folder of code, with or without labels, into a data set, and returns its summary.

    Args:
        source: A folder in a layout that `magnet preprocess` knows.
        out: The data set's folder.
        options: Those of the command, such as `format="tree"` or `pairs={"test": "mine.csv"}`.
    """
    return _run("preprocess", [source], {"out": out, **options})


def evaluate(
    model: Model | PathLike, data: PathLike, split: str = "test", **options: object
) -> Row:
    """Returns a model's precision, recall, F1 and more on a split, as `magnet eval --json` does.

    Args:
        model: A loaded model, a model file or a run folder.
        data: A preprocessed data set.
        split: The name of one of its splits.
        options: Those of the command, such as `details="pairs.csv"` for a row on each pair.
    """
    return _run("eval", [model], {"data": data, "split": split, **options})


def scan(
    tree: PathLike,
    other: PathLike | None = None,
    *,
    model: Model | PathLike | None = None,
    **options: object,
) -> Row:
    """Finds the clones in a folder, or between two, and returns what `magnet scan --json` prints.

    Each entry of its `pairs` has the sides `a` and `b`, a `score` and a `type`.

    Args:
        tree: A folder of code.
        other: A second folder. Then only pairs with one side in each are found.
        model: A loaded model, a model file or a run folder. By default, that of the command.
        options: Those of the command, such as `exclude=["test"]` or `min_tokens=30`.
    """
    return _run("scan", [tree] if other is None else [tree, other], {"model": model, **options})


def search(
    query: PathLike, tree: PathLike, *, model: Model | PathLike | None = None, **options: object
) -> list[Row]:
    """Returns the functions of a folder that are most like one, the best first.

    Each has a `file`, the lines `start` and `end`, a `name` and a `score`.

    Args:
        query: `FILE`, or a function as `FILE:NAME` or `FILE:LINE`.
        tree: The folder to search.
        model: A loaded model, a model file or a run folder. By default, that of the command.
        options: Those of `magnet search`, such as `top=5`.
    """
    matches: list[Row] = _run("search", [query, tree], {"model": model, **options})["matches"]
    return matches


def _word(value: object) -> str:
    if isinstance(value, Model):
        return str(value.path)
    return os.fsdecode(value) if isinstance(value, os.PathLike | bytes) else str(value)


def _option_words(name: str, value: object) -> Iterator[str]:
    option = "--" + name.replace("_", "-")
    if value is True:
        yield option
    elif isinstance(value, Mapping):
        yield from (f"{option}={key}={_word(each)}" for key, each in value.items())
    elif isinstance(value, list | tuple):
        if value and all(isinstance(each, int | float) for each in value):
            yield f"{option}={','.join(map(str, value))}"
        else:
            yield from (f"{option}={_word(each)}" for each in value)
    elif value is not None and value is not False:
        yield f"{option}={_word(value)}"


def _on_chosen_device(
    given: Sequence[object], options: Mapping[str, object], environment: dict[str, str]
) -> Mapping[str, object]:
    """A loaded model's device and precision hold, unless the options name others."""
    for model in given:
        if isinstance(model, Model):
            options = {"device": model.device, "precision": model.precision, **options}
    if options.get("device") is None:
        return options
    kind, gpu = split_device(options["device"])
    if gpu is not None:
        visible = environment.get("CUDA_VISIBLE_DEVICES")
        environment["CUDA_VISIBLE_DEVICES"] = visible.split(",")[gpu] if visible else str(gpu)
    return {**options, "device": kind}


def _run(command: str, arguments: Sequence[object], options: Mapping[str, object]) -> Row:
    environment = _magnet_install.program_environment()
    options = _on_chosen_device([*arguments, options.get("model")], options, environment)
    words = [word for option in options.items() for word in _option_words(*option)]
    with tempfile.TemporaryFile() as output:
        status, error = _follow(
            subprocess.Popen(
                [_magnet_install.PROGRAM, command, "--json", *words, "--", *map(_word, arguments)],
                env={name: environment[name] for name in environment.keys() - RANK_VARIABLES},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
        )
        output.seek(0)
        printed = output.read()
    if error:
        raise (InputError if status == BAD_INPUT else RuntimeError)(error)
    # A scan that is a gate has another status than zero, and its results all the same.
    if status < 0 or not printed:
        raise RuntimeError(f"magnet {command} ended with status {status}")
    result: Row = json.loads(printed)
    return result


def _follow(process: "subprocess.Popen[str]") -> tuple[int, str]:
    """Passes on its log until it ends. Returns its status, and its error message if it has one."""
    error = ""
    with process:
        try:
            for line in process.stderr or ():
                if error or line.startswith(ERROR_START):
                    error += line
                else:
                    sys.stderr.write(line)
            process.wait()
        except BaseException:
            # It may first save its work. An interrupt from a notebook reaches only this process.
            process.send_signal(signal.SIGTERM)
            process.communicate()
            raise
    if process.returncode == 0:
        sys.stderr.write(error)
        return 0, ""
    return process.returncode, error.removeprefix(ERROR_START).strip()
