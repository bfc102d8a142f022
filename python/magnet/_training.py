from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import _magnet_install
import numpy as np

from magnet._errors import InputError
from magnet._native import LongCall, core, split_device
from magnet._rows import RUN_TABLES, flatten, parse_row, whole_lines
from magnet._types import PathLike, Row

if TYPE_CHECKING:
    import torch

#: The folder of the configs that ship with magnet.
CONFIGS: Path = _magnet_install.SHARE / "configs"


def train(
    config: PathLike,
    data: PathLike,
    out: PathLike,
    settings: Mapping[str, object] | None = None,
    *,
    device: str | torch.device | None = None,
    on_evaluation: Callable[[Row], object] | None = None,
) -> dict[str, Row]:
    """Trains a model in this process, as `magnet train` does. The same call again resumes.

    At Ctrl-C, or if `on_evaluation` raises, a checkpoint is saved and the exception goes on.

    Args:
        config: A YAML file, or the name of one that ships, such as `fast`.
        data: A preprocessed data set.
        out: The run's folder.
        settings: Config keys to override, such as `{"optimizer.learning_rate": 1e-3}`.
        device: As for `load`. By default, the config's `train.device`.
        on_evaluation: Is called on this thread after each validation, with its `step`, `f1`,
            `loss` and so on. If it returns True, training ends as if its budget were spent.

    Returns:
        By the split's name, the best model's results on each split of `eval.final_splits`.

    Raises:
        InputError: A setting, the data set or the run's folder is at fault.
    """
    import torch

    # Absolute, because a callback may change the working folder.
    run = Path(out).absolute()
    values = {**flatten(settings or {}), "data": Path(data).absolute(), "out": run}
    gpu = None
    if device is not None:
        values["train.device"], gpu = split_device(device)
    overrides = [(key, os.fsencode(_setting_text(key, value))) for key, value in values.items()]
    file, call = _config_file(config), LongCall(gpu)
    validations = _NewRows(run / RUN_TABLES["validation"])

    def between_steps() -> bool:
        if on_evaluation is None or not (rows := validations.take()):
            return False
        answers = call.on_calling_thread(lambda: [on_evaluation(row) for row in rows])
        return isinstance(answers, list) and any(map(_is_true, answers))

    def work() -> str:
        try:
            printed: str = core().train(call.stop, file, overrides, between_steps)
        finally:
            torch.set_num_threads(threads)  # the trainer has set it from train.threads
        between_steps()  # for a validation after the last step
        return printed

    threads = torch.get_num_threads()
    results: dict[str, Row] = json.loads(call.run(work))
    return results


class _NewRows:
    """Follows a log, which a run that resumes cuts back and then writes again."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._seen = set(whole_lines(file))
        self._stamp = (0, 0)

    def take(self) -> list[Row]:
        if not self._file.exists():
            return []
        facts = self._file.stat()
        if self._stamp == (stamp := (facts.st_size, facts.st_mtime_ns)):
            return []
        self._stamp = stamp
        lines = [line for line in whole_lines(self._file) if line not in self._seen]
        self._seen.update(lines)
        return [parse_row(line, str(self._file)) for line in lines]


def _is_true(answer: object) -> bool:
    """Not whatever is truthy: a lambda that plots returns its lines."""
    return isinstance(answer, bool | np.bool_) and bool(answer)


def _config_file(config: PathLike) -> Path:
    file = Path(config)
    if file.is_file() or file.name != str(config):
        return file
    shipped = CONFIGS / f"{file.name.removesuffix('.yaml')}.yaml"
    if not shipped.is_file():
        names = ", ".join(sorted(each.stem for each in CONFIGS.glob("*.yaml")))
        raise InputError(f"there is no file {file}, and the configs that ship are {names}")
    return shipped


def _setting_text(key: str, value: object) -> str:
    if value is None:
        raise InputError(f"{key} is None: give it a value, or leave it out")
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, list | tuple):
        return f"[{','.join(_setting_text(key, each) for each in value)}]"
    return os.fsdecode(value) if isinstance(value, os.PathLike) else str(value)
