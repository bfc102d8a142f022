"""Runs magnet and the PyTorch peer in turn on one device, and prints pairs a second for each.

Both train the same model for one epoch, after a warm-up, and then score one whole split. Costs vary
widely between pairs, so the training split should be a whole number of batches: then both take the
same pairs. The peer's batches are on the device before its clock starts; magnet packs its own as it
goes.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = Path(os.environ.get("MAGNET_BUILD", ROOT / "build/cpu")) / "magnet"
PEER_WARM_UP_STEPS = 3
# The allocator settings that magnet makes for itself.
ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a preprocessed data set with train and valid splits")
    add("--config", type=Path, default=ROOT / "configs/paper.yaml")
    add("--device", choices=["cpu", "cuda"], default="cpu")
    add("--precision", choices=["fp32", "bf16"], default="fp32")
    add("--batch", type=int, default=10)
    add("--score-split", default="test")
    add("--forms", nargs="+", default=["batched"], help="of the peer; its fastest counts")
    add("--tasks", nargs="+", choices=["train", "score"], default=["train", "score"])
    args = parser.parse_args()
    pairs = json.loads((args.data / "manifest.json").read_text())["splits"]["train"]["pairs"]
    args.steps = -(-pairs // args.batch)
    return args


def run(*words: object) -> subprocess.CompletedProcess[str]:
    command = [str(word) for word in words]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | ALLOCATOR)
    if result.returncode != 0:
        raise SystemExit(result.stderr)
    return result


def magnet_training(args: argparse.Namespace, folder: Path) -> float:
    settings = {
        "data": args.data,
        "out": folder,
        "optimizer.clip_norm": 1,
        "train.device": args.device,
        "train.precision": args.precision,
        "train.batch_size": args.batch,
        "train.epochs": 2,
        "train.max_steps": 0,
        "train.log_every": args.steps,
        "eval.split": "",
        "eval.final_splits": "",
    }
    run(PROGRAM, "train", args.config, *(f"{key}={value}" for key, value in settings.items()))
    second_epoch = json.loads((folder / "metrics.jsonl").read_text().splitlines()[-1])
    return float(second_epoch["pairs_per_second"])


def magnet_scoring(args: argparse.Namespace, folder: Path) -> float:
    # Tuning on another split is the warm-up.
    options = ("--device", args.device, "--precision", args.precision, "--tune-on", "valid")
    split = ("--data", args.data, "--split", args.score_split)
    log = run(PROGRAM, "eval", folder, *split, *options).stderr
    return float(re.findall(r"at (\d+) pairs/s", log)[-1])


def peer(args: argparse.Namespace, folder: Path, task: str, form: str) -> float:
    options = {
        "data": args.data,
        "task": task,
        "form": form,
        "device": args.device,
        "precision": args.precision,
        "batch": args.batch,
        "steps": args.steps,
        "warm-up": PEER_WARM_UP_STEPS,
        "split": "train" if task == "train" else args.score_split,
    }
    words = [f"--{name}={value}" for name, value in options.items()]
    result = run(sys.executable, "-m", "peer.throughput", folder / "model.safetensors", *words)
    return float(json.loads(result.stdout)["pairs_per_second"])


def main() -> None:
    args = parse_arguments()
    print(f"{args.config.name}, {args.device}, {args.precision}, batch {args.batch}, in pairs/s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        training = magnet_training(args, folder)
        for task in args.tasks:
            ours = training if task == "train" else magnet_scoring(args, folder)
            peers = {form: peer(args, folder, task, form) for form in args.forms}
            others = "  ".join(f"peer {form} {rate:.1f}" for form, rate in peers.items())
            ratio = ours / max(peers.values())
            print(f"{task}: magnet {ours:.1f}  {others}  ratio {ratio:.2f}", flush=True)


if __name__ == "__main__":
    main()
