"""SEED without its match, which has an embedding and learns from classes."""

import json
from types import SimpleNamespace

import pytest
import torch
from program import ROOT, magnet, magnet_json
from runs import losses, scores
from safetensors import safe_open
from safetensors.torch import load_file
from torch.nn import functional
from trees import EDITED, IN_C, SUM, UNRELATED, scan, write_tree

from peer.seed import Seed
from peer.shards import Dataset

WIDTH, PEAKS = 12, 200
SMALL = [
    *(f"model.width={WIDTH}", f"model.readout_width={PEAKS}", "train.batch_size=10"),
    *("train.max_steps=6", "train.log_every=1", "train.device=cpu", "train.precision=fp64"),
    "eval.final_splits=",
]


def train(data, run, *settings, **options):
    words = [ROOT / "configs/seed-siamese.yaml", f"data={data}", f"out={run}", *SMALL]
    return magnet("train", *words, *settings, **options)


@pytest.fixture(scope="module")
def classes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("siamese")
    steps = ["s += i;", "s *= i;", "s ^= i;", "if (i % 2 > 0) s -= i;"]
    loops = ["for (int i = 0; i < n; i++)", "for (int i = n; i > 0; i--)", "for (int i : a)"]
    programs = {
        f"{job}/{style}.java": f"int f(int n, int[] a) {{ int s = 1; {loop} {step} return s; }}"
        for job, step in enumerate(steps)
        for style, loop in enumerate(loops)
    }
    splits = ["--classes", "train=0-1", "--classes", "test=2-3"]
    magnet("preprocess", write_tree(folder / "source", programs), "--out", folder / "data", *splits)
    return folder / "data"


@pytest.fixture(scope="module")
def run(classes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    train(classes, folder, "model.token_dropout=0.2")
    return folder


def peaks_by_the_equations(path, data, fragments):
    weights = {name: weight.double() for name, weight in load_file(path).items()}
    with safe_open(path, framework="pt") as file:
        kinds = json.loads(file.metadata()["vocabulary"])["kinds"]
    reader = SimpleNamespace(
        config={"model.variant": "operations"},
        kind_rows={kind.encode(): row for row, kind in enumerate(kinds, 1)},
    )
    gru = torch.nn.GRUCell(WIDTH, WIDTH).double().requires_grad_(False)
    gru.load_state_dict({name: weights[f"gru.{name}"] for name in gru.state_dict()})
    peaks = []
    for fragment in fragments:
        graph = Seed.graph(reader, data, fragment)
        sources, targets, types = torch.from_numpy(graph.edges)
        h = weights["embedding.weight"][graph.rows]
        for _ in range(2):
            as_target, as_source = (h @ weights["message.ends.weight"].T).chunk(2, 1)
            each = as_target[targets] + as_source[sources] + weights["message.by_type"][types]
            h = gru(torch.zeros_like(h).index_add(0, targets, each.relu()), h)
        peaks.append(
            (functional.layer_norm(h, [WIDTH]) @ weights["readout.peaks.weight"].T).amax(0)
        )
    return torch.stack(peaks)


def test_the_start_scores_as_its_equations_say(classes, tmp_path):
    untrained = ["model.details=false", "train.max_steps=1", "optimizer.learning_rate=1e-15"]
    train(classes, tmp_path, *untrained)
    data, path = Dataset(classes), tmp_path / "model.safetensors"
    members = [
        functional.normalize(peaks_by_the_equations(path, data, one))
        for one in data.members_by_class("train")
    ]
    deviations = torch.cat([one - one.mean(0) for one in members])
    variances, axes = torch.linalg.eigh(deviations.T @ deviations)
    whitening = axes * (variances + 1.5e-4 * variances.sum()).rsqrt()
    common = functional.normalize(torch.cat(members).mean(0) @ whitening, dim=0)
    vectors = peaks_by_the_equations(path, data, data.pairs("test").sides.flat) @ whitening
    vectors -= torch.outer(vectors @ common, common)
    expected = functional.cosine_similarity(vectors[0::2], vectors[1::2])

    found = scores(path, classes, tmp_path, "--precision=fp64")
    assert found == pytest.approx(expected.tolist(), abs=1e-4)


def test_training_moves_the_encoder_and_leaves_the_whitening(run, classes, tmp_path):
    train(classes, tmp_path, "train.max_steps=1", "optimizer.learning_rate=1e-15")
    start, end = (load_file(folder / "model.safetensors") for folder in (tmp_path, run))
    kept = {name for name in start if torch.allclose(start[name], end[name], rtol=0, atol=1e-9)}
    assert kept == {"whitening.styles", "whitening.common"}


def test_two_ranks_that_resume_follow_one_that_does_not(run, classes, tmp_path):
    train(classes, tmp_path, "model.token_dropout=0.2", "train.max_steps=3", ranks=2)
    resumed = train(classes, tmp_path, "model.token_dropout=0.2", ranks=2)
    assert "resuming after step 3" in resumed.stderr
    assert losses(tmp_path) == pytest.approx(losses(run), abs=1e-7)


def test_a_scan_embeds_java_and_scores_as_compare_does(run, tmp_path):
    # With no renamed copy, which might stand for A.java.
    write_tree(tmp_path, {"A.java": SUM, "D.java": EDITED, "a.c": IN_C, "b.c": IN_C})
    pairs = {(p["a"]["file"], p["b"]["file"]): p for p in scan(run, tmp_path)["pairs"]}
    assert pairs["a.c", "b.c"]["type"] == "T1"
    compared = magnet_json("compare", run, tmp_path / "A.java:sum", tmp_path / "D.java:sum")
    assert pairs["A.java", "D.java"]["score"] == pytest.approx(compared["score"], abs=1e-3)


def test_the_whitening_needs_classes_and_a_wide_readout_needs_no_match(tmp_path):
    source = write_tree(tmp_path / "source", {"sum/A.java": SUM, "greet/B.java": UNRELATED})
    magnet("preprocess", source, "--out", tmp_path / "data", "--split-by", "given")
    on_pairs = [ROOT / "configs/seed.yaml", f"data={tmp_path / 'data'}", f"out={tmp_path / 'run'}"]
    siamese = ["model.siamese=true", "model.readout_init=whitened", "train.split=all"]
    assert "split all has none" in magnet("train", *on_pairs, *siamese, status=2).stderr
    wide = magnet("train", *on_pairs, "model.readout_width=2049", status=2)
    assert "needs model.siamese=true" in wide.stderr
