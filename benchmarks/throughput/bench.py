"""What the tasks share: the data, the model, and the ways to use the cores."""

import re
import shutil
import sys
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from peer.arrays import Indices
from peer.contrast import ANY_ENCODER
from peer.features import Featuriser
from peer.model_file import WHOLE_MODEL, ModelFile
from peer.shards import Dataset, Pairs
from throughput import program
from throughput.flops import training_flops
from throughput.machine import Machine
from throughput.options import Options
from throughput.results import Layout, Result


class Bench:
    def __init__(self, options: Options, machine: Machine, folder: Path) -> None:
        self.options, self.machine, self.folder = options, machine, folder
        self.on_gpu = options.device == "cuda"
        self.data_folder = program.preprocessed(options.data, folder / "data")
        self.data = Dataset(self.data_folder)
        if not options.embeds:
            self.train_pairs = self.data.pairs("train")
        if {"score", "f1"} & set(options.tasks):
            self.score_pairs = self.data.pairs(options.score_split)
        self._first_run = folder / "first"

    @property
    def layouts(self) -> list[Layout]:
        """One process with all the cores, and a process for each."""
        if self.on_gpu:
            return [Layout(1, 0)]
        cores = len(self.options.cores)
        return list(dict.fromkeys([Layout(1, cores), Layout(cores, 1)]))

    @property
    def peer_precisions(self) -> list[str]:
        """Autocast can lose to fp32 on a CPU, so that always runs."""
        chosen = self.options.precisions
        return chosen if self.on_gpu else list(dict.fromkeys(["fp32", *chosen]))

    @property
    def peer_forms(self) -> list[str]:
        """Those that can run. The heading says why one cannot."""
        faulty = self.machine.compiler_fault
        return [form for form in self.options.forms if not (form == "compiled" and faulty)]

    @property
    def model(self) -> Path:
        """That of magnet's first run, with the vocabulary of the whole training split."""
        if not self._first_run.exists():
            batch = self.options.batches[0] if self.options.embeds else 1
            settings: dict[str, object] = {"train.batch_size": batch, "train.max_steps": 1}
            self.train(settings, self.options.precisions[0], self.layouts[0])
        return self._first_run / "model.safetensors"

    @cached_property
    def config(self) -> dict[str, dict[str, str]]:
        """That run's config by section, with magnet's defaults filled in."""
        text = self.model.with_name("config.yaml").read_text()
        sections = re.findall(r"^(\w+):\n((?:  .*\n)+)", text, re.MULTILINE)
        return {name: dict(re.findall(r"(\w+): (.*)", keys)) for name, keys in sections}

    @cached_property
    def model_file(self) -> ModelFile:
        return ModelFile.read(self.model, ANY_ENCODER if self.options.embeds else WHOLE_MODEL)

    @cached_property
    def featuriser(self) -> Featuriser:
        return Featuriser(self.model_file, self.data)

    @cached_property
    def node_counts(self) -> Indices:
        """[fragments, views]"""
        return self.data.node_counts(self.model_file.config.views)

    def training_flops(self, steps: list[Pairs]) -> float:
        config = self.model_file.config
        return sum(training_flops(config, self.node_counts, step.sides) for step in steps)

    def random(self) -> np.random.Generator:
        """Afresh, so that a task's sample does not depend on the tasks before it."""
        return np.random.default_rng(self.options.seed)

    def train(
        self, settings: dict[str, object], precision: str, layout: Layout
    ) -> tuple[program.Finished, list[dict[str, Any]]]:
        """Runs `magnet train` with no evaluation, and also returns the rows of its metrics."""
        options, run = self.options, self.folder / "run"
        fixed = {
            "data": self.data_folder,
            "out": run,
            "seed": options.seed,
            "train.device": options.device,
            "train.precision": precision,
            "train.threads": layout.threads,
            "model.token_dropout": 0,  # the peer has none
            **program.ONLY_STEPS,
        }
        words = [options.config, *options.settings, *program.assignments(fixed | settings)]
        finished = program.run("train", *words, ranks=layout.processes, on_gpu=self.on_gpu)
        rows = program.rows_of(run / "metrics.jsonl")
        if self._first_run.exists():
            shutil.rmtree(run)
        else:
            run.rename(self._first_run)
        return finished, rows

    def evaluate(
        self, model: Path, data: Path, precision: str, layout: Layout, *more: object
    ) -> program.Finished:
        words = ["eval", model, "--brief", "--data", data, "--device", self.options.device]
        words += ["--precision", precision, "--threads", layout.threads, *more]
        return program.run(*words, ranks=layout.processes, on_gpu=self.on_gpu)

    def announce(self, result: Result) -> Result:
        batch = f", batch {result.batch}" if result.batch else ""
        speed = f"{result.rate:.2f} {result.unit}/s on {self.machine.name}"
        print(f"  {result}{batch}: {speed}", file=sys.stderr, flush=True)
        return result
