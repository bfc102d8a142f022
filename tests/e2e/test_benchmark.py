"""The benchmarks run, and count what they say they count. No test asserts a speed."""

import json
import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
import torch
from groups import NARROW, learn
from program import BUILD, ROOT, magnet
from torch.utils.flop_counter import FlopCounterMode

from peer.contrast import ANY_ENCODER, Embedder
from peer.contrast_step import ContrastTrainer, circle
from peer.features import Featuriser
from peer.jobs import contrast_steps, training_steps
from peer.loop import Loop
from peer.model_file import ModelFile
from peer.network import Magnet
from peer.processor import processor_name
from peer.products import fastest_library
from peer.ranks import on_ranks
from peer.shards import Dataset, Members
from peer.training import Loss, Trainer
from peer.tuned import Tuned, Tuning
from scaling_model import Workload
from throughput.flops import forward_flops, training_flops
from throughput.group_order import first_batches
from throughput.magnet_runs import require_same_fragments, require_same_pairs, step_shares
from throughput.order import first_steps
from throughput.results import Layout, Result, speed_ratio

CONFIG = ROOT / "configs/paper.yaml"
TINY = ["model.width=12", "model.heads=2", "model.head_size=8", "model.ffn_width=20"]


@pytest.fixture(scope="module")
def run(example_data, tmp_path_factory):
    """Goes past the end of an epoch, whose last step is short."""
    folder = tmp_path_factory.mktemp("benchmark") / "run"
    settings = ["model.dropout=0", "train.batch_size=400", "train.max_steps=3", "train.log_every=1"]
    settings += ["train.device=cpu", "train.precision=fp32", "train.threads=1"]
    magnet("train", CONFIG, f"data={example_data}", f"out={folder}", *TINY, *settings)
    return folder


def benchmark(module, *words, folder, **variables):
    path = folder / "results.json"
    command = [str(word) for word in (sys.executable, "-m", module, *words, "--json", path)]
    environment = os.environ | {"MAGNET_BUILD": str(BUILD)} | variables
    text = subprocess.check_output(command, cwd=ROOT / "benchmarks", env=environment, timeout=600)
    return text.decode(), json.loads(path.read_text())


def test_one_command_runs_every_contender_on_the_same_work(run, tmp_path):
    words = [ROOT / "examples/corpus", "--set", *TINY, "--precision", "fp32", "--model", run]
    words += ["--batch", 4, "--scaling-batch", 4, "--train-pairs", 8, "--race-pairs", 4]
    words += ["--score-fragments", 5, "--loop-pairs", 3, "--peer-chunks", 500, "--rounds", 1]
    no_compiler = {"CXX": str(tmp_path / "g++"), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    text, record = benchmark("throughput", *words, folder=tmp_path, **no_compiler)
    assert "torch.compile: not measured, as it cannot run here" in text
    assert "compiler" in record["machine"]["compiler_fault"]
    tasks = record["tasks"]
    assert list(tasks) == ["train", "scaling", "score", "largest", "f1"]
    assert all(f"{task['title']}, on {processor_name()}" in text for task in tasks.values())
    assert {task["processor"] for task in tasks.values()} == {processor_name()}

    layouts = record["machine"]["cores"]
    for name, pairs in (("train", 8), ("score", 10)):
        results = tasks[name]["results"]
        contenders = [result["contender"] for result in results]
        assert contenders.count("magnet") == contenders.count("batched/500") == layouts
        assert [r["contender"] for r in tasks[name]["race"] or results].count("loop") == layouts
        whole = [result for result in results if not result["partial"]]
        assert {(r["pairs"], r["flops"]) for r in whole} == {(pairs, whole[0]["flops"])}
        assert all(result["host_bytes"] > 0 for result in results)
        assert all(value > 0 for value in tasks[name]["figures"].values())

    scores = [r["mean_score"] for r in tasks["score"]["results"] if not r["partial"]]
    assert scores == pytest.approx([scores[0]] * len(scores), abs=1e-4)
    (tested,) = json.loads((run / "results.json").read_text()).values()
    assert tasks["f1"]["figures"]["F1, fp32"] == pytest.approx(tested["f1"], abs=0.02)


def test_the_contrastive_step_and_embedding_are_timed_on_the_same_fragments(
    example_classes, tmp_path
):
    words = [example_classes, "--tasks", "contrast", "embed", "--set", *NARROW["contrastive"]]
    words += ["--precision", "fp32", "--forms", "batched", "--cores", 1, "--rounds", 2]
    words += ["--batch", 16, "--train-fragments", 32, "--warm-up", 1, "--embed-fragments", 10]
    text, record = benchmark("throughput", *words, folder=tmp_path)
    assert "Fragments/s" in text
    for name, fragments in (("contrast", 32), ("embed", 10)):
        race, results = (record["tasks"][name][part] for part in ("race", "results"))
        winner = max(race, key=lambda result: result["fragments_per_second"])["contender"]
        assert [(r["contender"], r["round"], r["fragments"]) for r in results] == [
            (contender, number, fragments) for number in (1, 2) for contender in ("magnet", winner)
        ]
    cosines = [result["mean_score"] for result in record["tasks"]["embed"]["results"]]
    assert cosines == pytest.approx([cosines[0]] * 4, abs=1e-5)


def test_a_ratio_is_the_median_of_its_rounds():
    def taking(seconds):
        return Result("magnet", "fp32", Layout(1, 1), None, 10, seconds, None, None, None)

    rounds = [(taking(ours), taking(theirs)) for ours, theirs in ((1, 9), (4, 8), (2, 2))]
    assert speed_ratio("speed", rounds).value == 2


def test_onednn_is_chosen_only_where_it_gains_more_than_its_padding_costs():
    rates = [{"MKL": 100, "oneDNN": 200}, {"MKL": 100, "oneDNN": 101}, {"MKL": 100}]
    assert list(map(fastest_library, rates)) == ["oneDNN", "MKL", "MKL"]


@pytest.fixture(scope="module")
def contrastive_run(example_classes, tmp_path_factory):
    """Its handfuls differ in size, and it goes past the end of an epoch."""
    folder = tmp_path_factory.mktemp("contrast") / "run"
    learn("contrastive", example_classes, folder, "train.per_class=5", "eval.final_splits=")
    return folder


def test_the_peer_is_given_magnets_groups_step_by_step(contrastive_run, example_classes):
    lines = (contrastive_run / "metrics.jsonl").read_text().splitlines()
    rows = [row for row in map(json.loads, lines) if "fragment_digest" in row]
    steps = partial(first_batches, Dataset(example_classes).members_by_class("train"), 5)
    assert rows[-1]["epoch"] > 1
    require_same_fragments(rows, steps(seed=1, batch=16, steps=8), 1)
    with pytest.raises(ValueError, match="other fragments"):
        require_same_fragments(rows, steps(seed=2, batch=16, steps=8), 1)


def test_the_peer_is_given_magnets_pairs_step_by_step(run, example_data):
    rows = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    steps = partial(first_steps, Dataset(example_data).pairs("train"), batch=400, steps=3)
    require_same_pairs(rows, steps(seed=1), 1)
    with pytest.raises(ValueError, match="other pairs"):
        require_same_pairs(rows, steps(seed=2), 1)


def test_the_parts_of_a_step_are_shares_of_their_sum():
    rows = [{"seconds": {"data": 0, "forward": 1}}, {"seconds": {"data": 1, "forward": 2}}]
    assert step_shares(rows) == {"data": 0.25, "forward": 0.75}
    assert step_shares([{"step": 1}]) is None


def test_flops_are_those_that_pytorch_counts_in_the_loop(run, example_data):
    file, data = ModelFile.read(run / "model.safetensors"), Dataset(example_data)
    pairs = np.array([[0, 50], [71, 20], [100, 3]])  # no fragment recurs
    # In fp32 the LSTM would go to oneDNN, where the counter cannot see it.
    scorer = Loop(Magnet(file).double(), Featuriser(file, data)).for_scoring(pairs, len(pairs))
    work = (file.config, data.node_counts(file.config.views), pairs)
    with FlopCounterMode(display=False) as counter:
        scores = scorer()
        assert counter.get_total_flops() == forward_flops(*work)
        scores.sum().backward()
        # Set2Set starts from zeros, which need no gradient.
        assert counter.get_total_flops() == pytest.approx(training_flops(*work), rel=1e-3)


def test_a_fragment_that_recurs_earns_its_encoding_once(run, example_data):
    config = ModelFile.read(run / "model.safetensors").config
    flops = partial(forward_flops, config, Dataset(example_data).node_counts(config.views))
    once, twice, thrice = (flops(np.array([[0, 50]] * times)) for times in (1, 2, 3))
    assert thrice - twice == twice - once < once


def trained_weights(run, data_folder):
    """SGD, since Adam would hide a gradient of the wrong scale."""
    file, data = ModelFile.read(run / "model.safetensors"), Dataset(data_folder)
    model, fragments, pairs = Magnet(file).double(), Featuriser(file, data), data.pairs("train")
    trainer = Trainer(model, torch.optim.SGD(model.parameters(), lr=0.1), Loss())
    model.embedding.sparse = True
    form = Tuned(model, fragments, Tuning(chunk_nodes=1))
    # Shares of unequal size, each of several chunks, and then a rank with no pair.
    for step in training_steps(trainer, form, fragments, [pairs[:5], pairs[5:6], pairs[6:10]]):
        step()
    return {name: weight.detach().numpy() for name, weight in model.stored_parameters().items()}


def contrasted_weights(run, data_folder):
    file = ModelFile.read(run / "model.safetensors", ANY_ENCODER)
    model, fragments = Embedder(file).double(), Featuriser(file, Dataset(data_folder))
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    trainer = ContrastTrainer(model, optimizer, circle(9, 0.3), bf16=False)
    batches = [Members(np.arange(first, 90, 10), np.arange(9) // 3) for first in (0, 1)]
    for step in contrast_steps(trainer, Tuned(model, fragments, Tuning(300)), fragments, batches):
        step()
    return {name: weight.detach().numpy() for name, weight in model.stored_parameters().items()}


@pytest.mark.parametrize(
    ("train", "fixtures"),
    [
        (trained_weights, ("run", "example_data")),
        (contrasted_weights, ("contrastive_run", "example_classes")),
    ],
)
def test_ddp_moves_the_weights_as_one_process_does(train, fixtures, request):
    run, data = map(request.getfixturevalue, fixtures)
    work = partial(train, run, data)
    before, alone = ModelFile.read(run / "model.safetensors", ANY_ENCODER).weights, work()
    for rank in on_ranks(work, ranks=2, threads=1):
        for name, weight in alone.items():
            moved = np.linalg.norm(weight - before[name].numpy())
            assert np.linalg.norm(rank[name] - weight) < 1e-8 * moved, name


def test_the_scaling_model_counts_the_rows_and_the_imbalance_of_a_step(run, example_data):
    work = Workload(ModelFile.read(run / "model.safetensors"), Dataset(example_data))
    sample = partial(work.sample, steps=1, random=np.random.default_rng(1))
    lone_pair, all_pairs = sample(batch=1, ranks=4), sample(batch=672, ranks=1)
    assert lone_pair.most_flops == 4 * lone_pair.mean_flops
    # Training never touches the unknown kind or the hash bucket.
    assert lone_pair.rows < all_pairs.rows == work.rows - 2
    assert work.exchanged_bytes(work.rows) == 4 * work.weights


def test_time_to_f1_tells_a_goal_that_was_reached_from_one_that_was_not(example_data, tmp_path):
    words = [CONFIG, example_data, "--f1", 0.1, 1, "--set", *TINY, "train.max_steps=4"]
    words += ["train.threads=1", "--trial", "eval.every_steps=2", "--trial", "eval.every_steps=3"]
    text, results = benchmark("time_to_f1", *words, folder=tmp_path)
    outcomes = [(result["reached"], result["step"]) for result in results]
    assert outcomes == [(True, 2), (False, 4), (True, 3), (False, 4)]
    assert "over 4" in text


def test_time_to_f1_ends_a_trial_of_another_config_when_its_time_is_up(example_data, tmp_path):
    words = [CONFIG, example_data, "--f1", 0.1, "--most-seconds", 0.01]
    _, results = benchmark(
        "time_to_f1", *words, "--trial", ROOT / "configs/fast.yaml", folder=tmp_path
    )
    assert [(result["reached"], result["step"]) for result in results] == [(False, 0)]
