"""Every model and command on a GPU, against the CPU: on the emulated one, or on a real one."""

import csv
import signal

import pytest
from gpu import CPU, CUDA, gpu_build, most_nccl_ranks
from program import ROOT, Job, magnet, magnet_json
from runs import SMALL, losses, printed_types, rows, scores, steps_logged, train, train_arguments
from trees import BY_SYNTAX, four_copies

SHORT = ("train.max_steps=6", "train.batch_size=8", "train.log_every=1", "train.threads=1")
NARROW = ("model.width=16", "model.heads=2", "model.head_size=12")
MODELS = {
    "paper": ("paper", *NARROW),
    "two-stages": ("fast", *NARROW, "loss.embedding_steps=2", "loss.matched_share=0.5"),
    "ablated": (
        "paper",
        *NARROW,
        "model.self_attention=false",
        "model.cross_attention=false",
        "model.pooling=attention",
        "model.head=linear",
    ),
    "seed": ("seed", "model.width=20", "model.steps=2", "loss.name=contrastive"),
    "seed-whitened": ("seed-tuned", "model.width=20", "model.readout_width=300"),
}


@pytest.fixture(scope="module", autouse=True)
def on_the_gpu_build():
    with gpu_build():
        yield


class Recipe:
    """One of the models, and its run on the CPU."""

    def __init__(self, name, data, folder):
        self.name, self.data, self.cpu_run = name, data, folder
        self.train(folder, CPU)

    def train(self, run, *settings, **options):
        config, *shape = MODELS[self.name]
        words = (*SHORT, *shape, "train.precision=fp32", "eval.brief=true", *settings)
        path = ROOT / f"configs/{config}.yaml"
        return magnet("train", path, f"data={self.data}", f"out={run}", *words, **options)


@pytest.fixture(scope="module", params=MODELS)
def recipe(request, example_data, tmp_path_factory):
    return Recipe(request.param, example_data, tmp_path_factory.mktemp(request.param))


both_architectures = pytest.mark.parametrize("recipe", ["two-stages", "seed"], indirect=True)


def test_one_rank_starts_and_two_resume_a_run_that_follows_the_cpus(recipe, tmp_path):
    assert "stay on the GPU" in recipe.train(tmp_path, CUDA, "train.max_steps=3").stderr
    assert "resuming after step 3" in recipe.train(tmp_path, CUDA, ranks=2).stderr
    assert [row["step"] for row in rows(tmp_path)] == list(range(1, 7))
    assert losses(tmp_path) == pytest.approx(losses(recipe.cpu_run), abs=1e-3)


@both_architectures
def test_graphs_that_do_not_stay_on_the_gpu_train_alike(recipe, tmp_path):
    assert "packs every step" in recipe.train(tmp_path, CUDA, "train.resident_mb=0").stderr
    assert losses(tmp_path) == pytest.approx(losses(recipe.cpu_run), abs=1e-3)


@both_architectures
def test_eval_scores_alike_on_both_devices(recipe, tmp_path):
    on_cpu = scores(recipe.cpu_run, recipe.data, tmp_path, "--device=cpu", "--brief")
    for ranks in (None, 2):
        options = ("--device=cuda", "--batch-nodes=3000")
        on_gpu = scores(recipe.cpu_run, recipe.data, tmp_path, *options, ranks=ranks)
        assert on_gpu == pytest.approx(on_cpu, abs=1e-5)


@both_architectures
def test_compare_scores_and_attends_alike_on_both_devices(recipe):
    files = [ROOT / f"examples/corpus/fragments/sort_{name}.java" for name in ("1a", "2a")]
    words = ("compare", recipe.cpu_run, *files, "--attention")
    on_cpu, on_gpu = (magnet_json(*words, f"--device={device}") for device in ("cpu", "cuda"))
    assert on_gpu["score"] == pytest.approx(on_cpu["score"], abs=1e-5)
    shares = [[line["weight"] for line in side["attention"]["a"]] for side in (on_cpu, on_gpu)]
    assert shares[0] and shares[1] == pytest.approx(shares[0], abs=1e-4)


@both_architectures
def test_a_scan_finds_the_same_on_both_devices(recipe, tmp_path):
    def found(device, ranks=None):
        words = ("scan", recipe.cpu_run, tmp_path, *BY_SYNTAX, "--no-cache", f"--device={device}")
        pairs = magnet_json(*words, ranks=ranks)["pairs"]
        return {str((pair["a"], pair["b"], pair["type"])): pair["score"] for pair in pairs}

    four_copies(tmp_path)
    on_cpu = found("cpu")
    assert len(on_cpu) > 3
    for ranks in (None, 2):
        assert found("cuda", ranks) == pytest.approx(on_cpu, abs=1e-5)


@pytest.fixture(scope="module")
def cpu_run(example_data, tmp_path_factory):
    run = tmp_path_factory.mktemp("cpu")
    train(example_data, run)
    return run


@pytest.mark.parametrize("backend", ["nccl", "mpi"])
def test_either_backend_trains_like_the_cpu(cpu_run, example_data, tmp_path, backend):
    ranks = most_nccl_ranks() if backend == "nccl" else 2
    result = train(example_data, tmp_path, CUDA, f"train.backend={backend}", ranks=ranks)
    assert f"over {backend}" in result.stderr
    assert losses(tmp_path) == pytest.approx(losses(cpu_run), abs=1e-3)


def test_a_signal_stops_two_ranks_that_then_resume_in_bf16(example_data, tmp_path):
    settings = (CUDA, "train.precision=bf16", "eval.every_epoch=false")
    arguments = train_arguments(example_data, tmp_path, *settings, "train.max_steps=1000000")
    with Job(*arguments, ranks=2) as job:
        job.wait_until(lambda: steps_logged(tmp_path) >= 3)
        job.send(signal.SIGTERM)
        job.wait(75)
    steps = steps_logged(tmp_path) + 2
    result = train(example_data, tmp_path, *settings, f"train.max_steps={steps}", ranks=2)
    assert [row["step"] for row in rows(tmp_path)] == list(range(1, steps + 1))
    assert not any(row["skipped_steps"] for row in rows(tmp_path))
    assert printed_types(result.stdout).keys() == {"T1", "T2", "VST3", "ST3", "MT3", "T4"}


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_sweep_runs_its_trials_on_the_gpu(cpu_run, example_data, tmp_path, ranks):
    base = ROOT / "tests/e2e/config.yaml"
    plan = tmp_path / "sweep.yaml"
    plan.write_text(f"base: {base}\nranks: {ranks}\ngrid: {{model.dropout: [0.1]}}\n")
    words = ("sweep", plan, f"data={example_data}", f"out={tmp_path / 'out'}", *SMALL, CUDA)
    magnet(*words)
    # It may be resumed on a machine that needs other settings.
    magnet(*words, "train.resident_mb=0", "train.share_gpus=true", "train.group_attention=false")
    with (tmp_path / "out/results.csv").open() as table:
        assert len(list(csv.DictReader(table))) == 1
    (metrics,) = tmp_path.glob("out/**/metrics.jsonl")
    assert "device: cuda" in (metrics.parent / "config.yaml").read_text()
    assert losses(metrics.parent) == pytest.approx(losses(cpu_run), abs=1e-3)


def test_the_doctor_gives_each_rank_a_gpu_and_sums_over_nccl():
    ranks = most_nccl_ranks()
    report = magnet_json("doctor", CUDA, "train.backend=nccl", ranks=ranks)
    assert [rank["gpu"]["index"] for rank in report["ranks"]] == list(range(ranks))
    assert report["all_reduce"]["correct"] and "over nccl" in report["all_reduce"]["runtime"]
