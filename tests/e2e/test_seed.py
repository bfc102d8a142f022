"""SEED through the commands that serve MAGNET, and against its PyTorch peer."""

import json
import shutil
import statistics
import subprocess

import pytest
import torch
from program import BUILD, ROOT, magnet, magnet_json
from runs import losses, scores
from safetensors.torch import load_file
from trees import BY_SYNTAX, IN_C, SUM, UNRELATED, four_copies, scan, types_by_files, write_tree

from peer.seed import Seed, pack
from peer.shards import Dataset
from peer.training import Loss

EXACT = ["train.device=cpu", "train.precision=fp64"]
SMALL = ["model.width=20", "train.log_every=1", "train.batch_size=8", *EXACT]
WHITENED = ["model.readout_init=whitened", "model.readout_width=300", "model.gate_bias=1"]
PAIRS = 12


def train(data, run, *settings, **options):
    words = [ROOT / "configs/seed.yaml", f"data={data}", f"out={run}", *SMALL]
    return magnet("train", *words, "train.max_steps=6", *settings, **options)


@pytest.fixture(scope="module")
def run(example_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("seed")
    train(example_data, folder)
    return folder


@pytest.mark.parametrize(
    "shape", [[], ["model.variant=types"], ["model.variant=identifiers"], WHITENED]
)
def test_scores_and_every_gradient_agree_with_the_peer(example_data, tmp_path, shape):
    settings = [*shape, "model.attention_scale=3", "eval.final_splits="]
    train(example_data, tmp_path, *settings, "train.precision=fp32")
    path, out = tmp_path / "model.safetensors", tmp_path / "probe.safetensors"
    words = [path, example_data, "test", str(PAIRS), "0", out, *EXACT]
    subprocess.run([BUILD / "probe", *words], check=True)
    ours = load_file(out)

    model, data = Seed(path).double(), Dataset(example_data)
    pairs = data.pairs("test")[:PAIRS]
    found = model(pack([model.graph(data, side) for side in pairs.sides.flat]))
    (Loss().total(found, torch.from_numpy(pairs.clones).double()) / PAIRS).backward()
    expected = {f"gradient/{name}": w.grad for name, w in model.stored_parameters().items()}
    assert set(expected) == {name for name in ours if name.startswith("gradient/")}
    for name, value in (expected | {"scores": found.detach()}).items():
        assert (ours[name] - value).norm() / value.norm() < 1e-8, name


def test_two_ranks_that_resume_follow_one_that_does_not(run, example_data, tmp_path):
    train(example_data, tmp_path, "train.max_steps=3", ranks=2)
    assert "resuming after step 3" in train(example_data, tmp_path, ranks=2).stderr
    assert losses(tmp_path) == pytest.approx(losses(run), abs=1e-7)


def test_a_whitened_start_centres_the_scores_alike_on_any_ranks(example_data, tmp_path):
    untrained = ["train.max_steps=2", "optimizer.learning_rate=1e-9", "eval.final_splits="]
    for name, ranks in [("one", None), ("two", 2)]:
        train(example_data, tmp_path / name, *WHITENED, *untrained, ranks=ranks)
    assert losses(tmp_path / "two") == pytest.approx(losses(tmp_path / "one"), abs=1e-7)

    train(example_data, tmp_path / "plain", *WHITENED, *untrained, "model.readout_init=random")
    plain, whitened = (
        statistics.median(scores(tmp_path / name, example_data, tmp_path))
        for name in ("plain", "one")
    )
    assert whitened < 0.5 < plain


def test_a_whitened_start_needs_clones_and_room(tmp_path):
    source = write_tree(tmp_path / "source", {"sum/A.java": SUM, "greet/B.java": UNRELATED})
    magnet("preprocess", source, "--out", tmp_path / "data", "--split-by", "given")
    refused = train(tmp_path / "data", tmp_path / "run", *WHITENED, "train.split=all", status=2)
    assert "split all has none" in refused.stderr
    narrow = [*WHITENED, "model.readout_width=1"]
    assert "2 or more" in train(tmp_path / "data", tmp_path / "thin", *narrow, status=2).stderr


def test_a_scan_finds_neighbours_by_shape_and_only_copies_in_c(run, tmp_path):
    edited = IN_C.replace("    return", "    check(total);\n    return")
    write_tree(four_copies(tmp_path), {"a.c": IN_C, "b.c": IN_C, "edited.c": edited})
    report = scan(run, tmp_path, *BY_SYNTAX)
    types = types_by_files(report)
    assert types["A.java", "D.java"] == "ST3"
    in_c = [pair for pair in report["pairs"] if pair["a"]["file"].endswith(".c")]
    assert [(p["a"]["file"], p["b"]["file"], p["type"]) for p in in_c if p["kind"] != "block"] == [
        ("a.c", "b.c", "T1")
    ]
    [warning] = report["warnings"]
    assert "a scan builds nothing" in warning
    assert "cannot pass" in magnet("scan", run, tmp_path, "--exit-code=3", status=2).stderr
    magnet("scan", run, tmp_path, "--exit-code=3", "--weakest=T2", status=3)
    assert report["skipped"] == []

    [score] = (
        p["score"] for p in report["pairs"] if (p["a"]["file"], p["type"]) == ("A.java", "ST3")
    )
    compared = magnet_json("compare", run, tmp_path / "A.java:sum", tmp_path / "D.java:sum")
    assert score == pytest.approx(compared["score"], abs=0.02)
    assert scan(run, tmp_path, *BY_SYNTAX)["pairs"] == report["pairs"]


def test_evaluation_and_the_report_do_without_an_embedding(run, example_data):
    result = magnet_json("eval", run, "--data", example_data, "--precision", "fp64")
    assert result["f1"] == json.loads((run / "results.json").read_text())["test"]["f1"]
    assert result["map_at_r"] is None and result["baselines"]["embedding"] is None
    magnet("report", run)
    assert "TF-IDF" in (run / "report.html").read_text()
    refused = magnet("eval", run, "--data", example_data, "--rerank", 5, status=2)
    assert "needs a model with an embedding" in refused.stderr


def test_each_epoch_lowers_the_rate_by_a_tenth(example_data, tmp_path):
    pairs = magnet_json("inspect", example_data, "--no-audit")["splits"]["train"]["pairs"]
    settings = [f"train.batch_size={pairs // 2 + 1}", "train.max_steps=4", "model.steps=1"]
    train(example_data, tmp_path, *settings, "model.embedding_init=random")
    rows = map(json.loads, (tmp_path / "metrics.jsonl").read_text().splitlines())
    assert [row["learning_rate"] for row in rows] == pytest.approx([1e-3, 1e-3, 9e-4, 9e-4])


def test_data_without_semantic_graphs_is_refused_with_the_remedy(tmp_path):
    refused = train(ROOT / "tests/e2e/released/1/data", tmp_path, status=2)
    assert "--semantic auto" in refused.stderr


def test_code_that_does_not_compile_serves_magnet_and_is_not_scored_by_seed(tmp_path):
    source, data = tmp_path / "source", tmp_path / "data"
    programs = {
        "sum/a.c": 'main() { int n, s = 0; scanf("%d", &n); while (n) s += n--; return s; }',
        "sum/b.cpp": "void main() { int s = 0; for (int i = 0; i < 9; i++) s += i; cout << s; }",
        "say/a.cpp": '#include "a.h"\nint main() { cout << greeting() << endl; }',
        "say/a.h": "string greeting();",
        "say/b.c": "int main() {\n  return missing.part; }",
    }
    for name, code in programs.items():
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).write_text(code)
    options = ["--out", data, "--split-by", "given", "--dialect", "gnu89,gnu++98"]
    summary = magnet_json("preprocess", source, *options)
    assert (summary["fragments"], summary["without_semantic_graph"]) == (4, 1)
    failure = json.loads((data / "no_semantic_graph.jsonl").read_text())
    assert failure["id"] == "say/b"
    assert "line 2:10: error: use of undeclared identifier 'missing'" in failure["reason"]
    sizes = magnet_json("inspect", data)["graphs"]
    assert (sizes["ast"]["fragments"], sizes["semantic operations"]["fragments"]) == (4, 3)
    assert sizes["semantic operations"]["nodes"] < sizes["semantic types"]["nodes"]

    for config, scored in [(ROOT / "configs/seed.yaml", 3), (ROOT / "tests/e2e/config.yaml", 6)]:
        run = tmp_path / config.stem
        magnet(
            "train", config, f"data={data}", f"out={run}", "train.split=all", "train.max_steps=1"
        )
        result = magnet_json("eval", run, "--data", data, "--split", "all")
        assert (result["pairs"], result["not_scored"]) == (scored, 6 - scored)

    shutil.rmtree(data)
    summary = magnet_json("preprocess", source, *options, "--semantic", "required")
    assert (summary["fragments"], summary["splits"]["all"]["lost_pairs"]) == (3, 3)
    assert json.loads((data / "skipped.jsonl").read_text())["status"] == "uncompilable"
