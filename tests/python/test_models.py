"""Embedding and scoring."""

import csv
import subprocess
from concurrent.futures import ThreadPoolExecutor

import magnet
import numpy as np
import pandas as pd
import pytest
import torch
from installed import CORPUS, FILES, SOURCES, command_json

GCD = {
    "java": "int gcd(int a, int b) { while (b != 0) { int t = a % b; a = b; b = t; } return a; }",
    "python": "def gcd(a, b):\n    while b:\n        a, b = b, a % b\n    return a\n",
}
GREETING = "def greet(name):\n    print('Hello, ' + name.title())\n"


def test_the_shipped_model_embeds_as_the_command_does(shipped):
    vectors = shipped.embed(SOURCES, language="java")
    assert vectors.shape == (128, shipped.width) and vectors.dtype == np.float32
    printed = command_json("embed", "--whole-files", *FILES)
    assert np.allclose(vectors, [one["vector"] for one in printed], atol=1e-5)


def test_pairs_score_as_in_evaluation(small_run, data):
    model = magnet.load(small_run, "cpu")
    result = magnet.evaluate(model, data, details="pairs.csv", brief=True)
    with open("pairs.csv") as file:
        rows = list(csv.DictReader(file))
    code = {file.stem: source for file, source in zip(FILES, SOURCES, strict=True)}
    pairs = [(code[row["a"]], code[row["b"]]) for row in rows]
    scores = model.score(pairs, language="java")
    assert scores == pytest.approx([float(row["score"]) for row in rows], abs=1e-5)
    assert model.threshold == result["threshold"]
    assert model.compare(*pairs[0]).score == pytest.approx(scores[0], abs=1e-5)
    assert model.compare(SOURCES[0], SOURCES[0]).type == "T1"


def test_a_command_keeps_the_device_and_precision_of_its_model(small_run, data, monkeypatch):
    started = []
    start = subprocess.Popen

    def record(words, **options):
        started.append((words, options["env"].get("CUDA_VISIBLE_DEVICES")))
        return start(words, **options)

    model = magnet.load(small_run, "cpu", precision="fp64")
    monkeypatch.setattr(subprocess, "Popen", record)
    magnet.evaluate(model, data, brief=True)
    assert {"--device=cpu", "--precision=fp64"} <= set(started[-1][0])

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "98,99")
    with pytest.raises(magnet.InputError, match=r"no CUDA|sees no GPU"):
        magnet.evaluate(model, data, device="cuda:1", precision="fp32")
    assert {"--device=cuda", "--precision=fp32"} <= set(started[-1][0])
    assert started[-1][1] == "99"


def test_the_sides_of_a_pair_may_have_different_languages(shipped):
    pairs = [(GCD["java"], GCD["python"]), (GCD["java"], GREETING)]
    java, python = shipped.embed([GCD["java"]]), shipped.embed([GCD["python"], GREETING], "python")
    scores = shipped.score(pairs, language=("java", "python"))
    assert scores == pytest.approx(python @ java[0], abs=1e-5)
    assert scores[0] > scores[1]


def test_sources_come_in_any_container_and_as_files_are_saved(shipped):
    expected = shipped.embed(SOURCES[:2])
    for sources in (
        iter(SOURCES[:2]),
        pd.Series(SOURCES[:2], index=[7, 3]),
        np.array(SOURCES[:2]),
        [source.encode() for source in SOURCES[:2]],
        ["\ufeff" + source.replace("\n", "\r\n") for source in SOURCES[:2]],
        [source + "// caf\udce9 \n" for source in SOURCES[:2]],
        [source + "// \ud83d \n" for source in SOURCES[:2]],
    ):
        assert np.array_equal(shipped.embed(sources), expected)
    table = pd.DataFrame({"a": SOURCES[:1], "b": SOURCES[1:2]}).to_numpy()
    assert shipped.score(table) == pytest.approx([expected[0] @ expected[1]], abs=1e-5)
    assert shipped.embed([]).shape == (0, shipped.width) and shipped.score([]).shape == (0,)


def test_code_that_cannot_be_read_is_named_or_gets_nan(shipped):
    good, bad = SOURCES[0], "\0\1"
    with pytest.raises(magnet.InputError, match="source 1 cannot be read as Java"):
        shipped.embed([good, bad])
    with pytest.raises(magnet.InputError, match="the second code of pair 1 cannot be read"):
        shipped.score([(good, good), (good, bad)])
    vectors = shipped.embed([bad, good], skip_unreadable=True)
    assert np.isnan(vectors[0]).all() and np.array_equal(vectors[1:], shipped.embed([good]))
    scores = shipped.score([(good, bad), (good, good)], skip_unreadable=True)
    assert scores == pytest.approx([np.nan, 1], abs=1e-5, nan_ok=True)


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        (lambda model: model.embed(SOURCES[0]), TypeError, r"write \[source\]"),
        (lambda model: model.embed([FILES[0]]), TypeError, "source 0 must be code"),
        (lambda model: model.embed([float("nan")]), TypeError, "not float"),
        (lambda model: model.score(SOURCES[:2]), TypeError, "pair 0 is not two sources"),
        (lambda model: model.embed(SOURCES, "rust"), magnet.InputError, "is not a language"),
        (lambda model: model.embed(SOURCES, max_nodes=5), magnet.InputError, "5 .*nodes"),
        (lambda _: magnet.load("absent"), magnet.InputError, "absent"),
        (lambda _: magnet.load(FILES[0]), magnet.InputError, FILES[0].name),
        (lambda _: magnet.load(device="tpu"), magnet.InputError, "is not a device"),
        (lambda _: magnet.load(device="cuda:99"), magnet.InputError, "there is no cuda:99"),
        (lambda _: magnet.load(precision="int8"), magnet.InputError, "is not a precision"),
    ],
)
def test_a_mistake_is_an_exception_that_names_it(shipped, call, kind, message):
    with pytest.raises(kind, match=message):
        call(shipped)


def test_another_default_type_is_refused_by_name(shipped, request):
    request.addfinalizer(lambda: torch.set_default_dtype(torch.float32))
    torch.set_default_dtype(torch.float64)
    with pytest.raises(RuntimeError, match=r"default type is torch\.float64"):
        shipped.embed(SOURCES)


def test_threads_may_share_a_model(shipped):
    parts = [SOURCES[start::4] for start in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(shipped.embed, parts))
    assert np.array_equal(together, [shipped.embed(part) for part in parts])


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_the_last_gpu_embeds_as_the_cpu_does():
    last = torch.device("cuda", torch.cuda.device_count() - 1)
    on_gpu, on_cpu = (magnet.load(device=device, precision="fp32") for device in (last, "cpu"))
    assert on_gpu.device == str(last)
    assert np.allclose(on_gpu.embed(SOURCES), on_cpu.embed(SOURCES), atol=1e-3)


def test_graphs_are_those_of_the_command():
    for view in ("ast", "cfg", "dfg", "semantic"):
        printed = command_json("graph", FILES[0], "--view", view)
        assert magnet.graphs(SOURCES[0], view=view) == printed
    (function,) = magnet.graphs(GCD["python"], "python")
    assert function["name"] == "gcd" and function["nodes"][0]["line"] is None
    with pytest.raises(magnet.InputError, match="cannot be read as Java"):
        magnet.graphs("\0\1")


def test_a_scan_and_a_search_give_what_the_commands_print(shipped, tmp_path):
    tree = CORPUS / "fragments"
    found = magnet.scan(tree, model=shipped, exclude=["sort_*", "gcd_*"], min_tokens=20)
    words = ("--model", shipped.path, "--exclude=sort_*", "--exclude=gcd_*", "--min-tokens=20")
    assert found["pairs"] == command_json("scan", tree, *words)["pairs"] != []
    assert magnet.scan(tree, no_model=True, exit_code=2)["files"] == 128

    best = magnet.search(tree / "sort_1a.java", tree, model=shipped, top=3)
    assert len(best) == 3 and all(match["file"].startswith("sort_") for match in best)
    with pytest.raises(magnet.InputError, match="absent"):
        magnet.scan(tmp_path / "absent")
    with pytest.raises(magnet.InputError, match="--no-such-option"):
        magnet.scan(tree, no_such_option=True)
