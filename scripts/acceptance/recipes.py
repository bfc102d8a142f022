"""The last stage: the two recipes, trained to their end."""

import json
from pathlib import Path
from typing import Any

from .machine import ROOT
from .runner import Skipped, Stage, Unfinished
from .subject import Subject, name_for, rows_of

RECIPES = ["fast", "paper"]  # the shorter first, so that one call gives a result
KEPT_FIELDS = ["pairs", "precision", "recall", "f1", "threshold", "by_type"]


def summary(title: str, result: dict[str, Any]) -> dict[str, Any]:
    # On clones alone, a model that reports every pair would have an F1 of 1.
    if result["fp"] + result["tn"] == 0:
        result = result | {"precision": None, "f1": None}
    f1 = "all of them clones" if result["f1"] is None else f"F1 {result['f1']:.4f}"
    print(f"{title}: {result['pairs']:,} pairs, {f1}")
    for name, found in result["by_type"].items():
        recall = "-" if found["recall"] is None else f"{found['recall']:.4f}"
        print(f"  {name:5} {found['pairs']:7,} clones   recall {recall}")
    return {field: result[field] for field in KEPT_FIELDS}


def train(subject: Subject, stage: Stage, recipe: str, data: Path, run: Path) -> None:
    splits = json.loads((data / "manifest.json").read_bytes())["splits"]
    final = ",".join(name for name in ("test", "test_types") if name in splits)
    words = [f"data={data}", f"out={run}", f"train.device={subject.device}", "eval.brief=true"]
    words += [f"eval.final_splits={final}", *subject.settings]
    figures: dict[str, Any] = {"finished": False}
    stage.figures[recipe] = figures
    try:
        config = ROOT / f"configs/{recipe}.yaml"
        output = subject.magnet(stage, "train", config, *words, "--json", resumable=True).output
    except Unfinished:
        if validations := rows_of(run / "validation.jsonl"):
            title = f"{recipe}.yaml, unfinished, validation at step {validations[-1]['step']}"
            figures["last_validation"] = summary(title + subject.caveat, validations[-1])
        raise
    finally:
        if rows := rows_of(run / "metrics.jsonl"):
            figures["last_logged"] = {k: rows[-1][k] for k in ("step", "loss", "pairs_per_second")}
    figures["finished"] = True
    figures["splits"] = {
        split: summary(f"{recipe}.yaml, {split}{subject.caveat}", result)
        for split, result in json.loads(output).items()
    }


def bigclonebench(subject: Subject, stage: Stage) -> None:
    if not subject.data:
        raise Skipped("give BigCloneBench's folder as DATA, or set MAGNET_DATA")
    stage.figures.update(data=str(subject.data), settings=subject.settings)
    data = subject.preprocessed(stage, subject.data)
    # A rehearsal's run must not be resumed as a GPU's.
    runs = subject.work / "runs" / subject.kind / name_for(subject.data)
    for recipe in RECIPES:
        with stage.part(recipe):
            train(subject, stage, recipe, data, runs / recipe)
