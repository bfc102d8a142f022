"""launch/track.py, with a local store of MLflow and with W&B offline. Nothing uses the network."""

import json
import shutil
import subprocess

import pytest
from program import ROOT, USERS_ENVIRONMENT
from runs import rows, train

TRACK = ROOT / "launch/track.py"


@pytest.fixture
def python(tmp_path):
    """Runs a script beside the trackers, whatever the user has told those."""
    own = ("MLFLOW", "WANDB")
    environment = {k: v for k, v in USERS_ENVIRONMENT.items() if not k.startswith(own)} | {
        "MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/mlflow.db",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "DO_NOT_TRACK": "true",
        "WANDB_MODE": "offline",
        "WANDB_ERROR_REPORTING": "false",
        **{f"WANDB_{kind}_DIR": str(tmp_path / kind) for kind in ("CACHE", "CONFIG", "DATA")},
    }

    def run(*words, status=0):
        words = [ROOT / "scripts/with-env", "tracking", "python", *words]
        result = subprocess.run(
            words, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=900
        )
        assert result.returncode == status, result.stderr
        return result

    return run


def stored(python, tracker):
    return json.loads(python(ROOT / "tests/e2e/tracked.py", tracker).stdout)


def assert_same_curves(tracked, run):
    for key, log in (
        ("train/loss", "metrics.jsonl"),
        ("train/gradient_norm", "metrics.jsonl"),
        ("valid/f1", "validation.jsonl"),
    ):
        name = key.split("/")[1]
        assert tracked["curves"][key] == [[row["step"], row[name]] for row in rows(run, log)]


def test_mlflow_gets_each_step_once_although_the_run_is_resumed(python, example_data, tmp_path):
    run = tmp_path / "my run"
    for steps in (3, 6):
        train(example_data, run, f"train.max_steps={steps}")
        python(TRACK, "mlflow", run, "--follow")
    (tracked,) = stored(python, "mlflow")
    assert (tracked["name"], tracked["finished"]) == ("my run", True)
    assert_same_curves(tracked, run)
    assert (tracked["config"]["model.width"], tracked["config"]["train.max_steps"]) == ("16", "6")
    results = json.loads((run / "results.json").read_text())
    assert tracked["last"]["final/test/f1"] == results["test"]["f1"]


def test_wandb_gets_each_trial_of_a_sweep(python, example_model, tmp_path):
    sweep = tmp_path / "sweep"
    shutil.copytree(example_model, sweep / "trials/0000")
    (sweep / "trials/0001").mkdir()  # it has not started
    (sweep / "plan.json").touch()
    (sweep / "trials/0000/results.json").write_text('{"test": {"f1": 0.5}}')
    with (sweep / "trials/0000/metrics.jsonl").open("a") as log:
        log.write('{"step": 61, "lo')
    python(TRACK, "wandb", sweep)
    (tracked,) = stored(python, "wandb")
    assert tracked["name"] == "sweep/0000"
    assert_same_curves(tracked, example_model)
    assert (tracked["config"]["model.width"], tracked["last"]["final/test/f1"]) == (16, 0.5)
    assert "holds no run" in python(TRACK, "wandb", tmp_path, status=2).stderr
