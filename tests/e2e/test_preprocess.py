"""`magnet preprocess` and `magnet inspect`, as a user runs them."""

import json
import random
import re
import subprocess
import time

import h5py
import pytest
import xxhash
from program import ROOT, command, magnet, magnet_json

FRAGMENTS = 2100  # three graph shards
PAIRS = 600_000  # three pair shards
UNPARSABLE = 1500


def write_source(folder, fragments, pairs):
    folder.mkdir()
    with (folder / "data.jsonl").open("w") as file:
        for i in range(fragments):
            code = f"int f{i}(int x) {{ {'x += 2; ' * (i % 9)}return x * {i % 5}; }}"
            print(json.dumps({"idx": str(i), "func": "" if i == UNPARSABLE else code}), file=file)
    draw = random.Random(0).randrange
    rows = (f"{draw(fragments)}\t{draw(fragments)}\t{i % 2}\n" for i in range(pairs))
    (folder / "train.txt").write_text("".join(rows))
    (folder / "test.txt").write_text("0\t9\t1\n1\t2\t0\n")
    return folder


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def large_source(tmp_path_factory):
    return write_source(tmp_path_factory.mktemp("large") / "source", FRAGMENTS, PAIRS)


@pytest.fixture(scope="module")
def large_data(large_source):
    magnet("preprocess", large_source, "--out", large_source.parent / "data", "--threads", 1)
    return large_source.parent / "data"


@pytest.fixture
def small_source(tmp_path):
    return write_source(tmp_path / "source", 10, 20)


@pytest.fixture(scope="module")
def documented():
    """The functions that docs/formats.md prints."""
    names = {}
    page = (ROOT / "docs/formats.md").read_text()
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL).group(1), names)
    return names


def test_inspect_counts_every_type_in_the_bundled_corpus(example_data):
    report = magnet_json("inspect", example_data)
    corpus = ROOT / "examples/corpus"
    assert report["fragments"] == len(list((corpus / "fragments").iterdir()))
    assert report["skipped"] == 0
    assert list(report["splits"]) == ["train", "valid", "test"]
    for name, split in report["splits"].items():
        assert split["pairs"] == len((corpus / f"{name}.csv").read_text().splitlines()) - 1
        assert list(split["types"]) == ["T1", "T2", "VST3", "ST3", "MT3", "T4"]
        assert sum(split["types"].values()) == split["clones"]
    assert "test with train" in magnet("inspect", example_data).stdout


@pytest.mark.parametrize("ranks", [2, 4])
def test_any_number_of_ranks_writes_the_same_bytes(large_source, large_data, tmp_path, ranks):
    for _ in range(2):
        report = magnet_json("preprocess", large_source, "--out", tmp_path, ranks=ranks)
        assert contents(tmp_path) == contents(large_data)
    assert report["splits"]["train"]["pairs"] + report["splits"]["train"]["lost_pairs"] == PAIRS


@pytest.mark.parametrize("shard", ["graphs-00000.h5", "pairs-train-00000.h5"])
def test_a_killed_run_is_refused_and_then_finished(large_source, large_data, tmp_path, shard):
    arguments = ("preprocess", large_source, "--out", tmp_path, "--threads", 1)
    first = tmp_path / shard
    with subprocess.Popen(command(*arguments), stderr=subprocess.DEVNULL) as process:
        while not first.exists() and process.poll() is None:
            time.sleep(0.001)
        process.kill()
    written = first.stat().st_mtime_ns
    assert "is unfinished" in magnet("inspect", tmp_path, status=2).stderr
    magnet(*arguments)
    assert first.stat().st_mtime_ns == written
    assert contents(tmp_path) == contents(large_data)


def test_a_fault_on_several_ranks_ends_them_all_with_status_2(small_source, tmp_path):
    (small_source / "valid.txt").write_text("0 1 1\n0 99 1\n")
    result = magnet("preprocess", small_source, "--out", tmp_path / "data", ranks=2, status=2)
    assert 'valid.txt:2: no fragment has the id "99"' in result.stderr


def test_h5py_reads_the_pairs_by_the_documentation(large_source, large_data, documented):
    ids = [name for name, _ in documented["fragments"](large_data)]
    listed = [line.split() for line in (large_source / "train.txt").read_text().splitlines()]
    stored = [[ids[a], ids[b], str(y)] for a, b, y, _ in documented["pairs"](large_data, "train")]
    assert stored == [row for row in listed if str(UNPARSABLE) not in row]
    assert list(documented["pairs"](large_data, "test")) == [(0, 9, 1, "T2"), (1, 2, 0, None)]


def test_h5py_reads_the_graphs_by_the_documentation(large_source, large_data, documented, tmp_path):
    name, graphs = list(documented["fragments"](large_data))[-1]
    record = json.loads((large_source / "data.jsonl").read_text().splitlines()[-1])
    assert name == record["idx"]
    (tmp_path / "F.java").write_text(record["func"])
    nodes, edges = graphs.pop("semantic")
    for place, variant in enumerate(["types", "identifiers"]):
        [shown] = magnet_json("graph", tmp_path / "F.java", "--view=semantic", "--variant", variant)
        stored = [(kind, [own[place]] if kind == "variable" else own) for kind, own in nodes]
        assert stored == [(node["kind"], node["tokens"]) for node in shown["nodes"]]
        assert edges == [(a, b) for a, b, _ in shown["edges"]]
    for view, (nodes, edges) in graphs.items():
        [shown] = magnet_json("graph", tmp_path / "F.java", "--view", view)
        above = int(view == "ast")  # a stored tree has the file's root above the method
        assert nodes[above:] == [(node["kind"], node["tokens"]) for node in shown["nodes"]]
        assert edges[above:] == [(a + above, b + above) for a, b, *_ in shown["edges"]]


def test_the_documentation_names_every_array_and_key(large_data, documented):
    page = (ROOT / "docs/formats.md").read_text()
    manifest = documented["manifest"](large_data)
    split = manifest["splits"]["test"]
    names = [*manifest, *split, *manifest["index"]]
    for entry in (manifest["index"], manifest["graph_shards"][0], split["shards"][0]):
        assert (
            xxhash.xxh3_64_hexdigest((large_data / entry["file"]).read_bytes()) == entry["checksum"]
        )
        arrays = documented["arrays"](large_data, entry)
        texts = [name.removesuffix("_bytes") for name in arrays if name.endswith("_bytes")]
        names += texts + [name for name in arrays if name.rsplit("_", 1)[0] not in texts]
    assert [name for name in names if f"`{name}`" not in page] == []


def test_a_newer_shard_is_refused_by_name(small_source, tmp_path):
    data = tmp_path / "data"
    magnet("preprocess", small_source, "--out", data)
    shard = data / "pairs-test-00000.h5"
    with h5py.File(shard, "r+") as file:
        file.attrs.modify("version", 3)
    assert shard.name in magnet("inspect", data, "--no-audit", status=2).stderr

    manifest = json.loads((data / "manifest.json").read_text())
    manifest["splits"]["test"]["shards"][0].update(
        bytes=shard.stat().st_size, checksum=xxhash.xxh3_64_hexdigest(shard.read_bytes())
    )
    (data / "manifest.json").write_text(json.dumps(manifest))
    assert f"{shard.name} has format version 3" in magnet("inspect", data, status=2).stderr


def test_options_reach_the_splits_and_the_manifest(tmp_path):
    for i in range(40):
        file = tmp_path / "source" / str(i % 4 + 1) / f"{i}.java"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"int f() {{ return {i}; }}")
    (tmp_path / "hard.txt").write_text("1/0 2/1 true\n1/0 nowhere false\n")
    report = magnet_json(
        *("preprocess", "--classes", "train=1-2", "--classes", "test=3,4", "--seed", 3),
        *("--clone-share", 0.5, "--clone-share", "test=0.1", "--max-pairs", "all"),
        *("--max-pairs", "test=50", "--pairs", f"hard={tmp_path / 'hard.txt'}", "--skip-unknown"),
        *(tmp_path / "source", "--out", tmp_path / "data", "--basic-blocks"),
    )
    counts = {
        name: (s["pairs"], s["clones"], s["lost_pairs"]) for name, s in report["splits"].items()
    }
    assert counts == {"train": (180, 90, 0), "test": (50, 5, 0), "hard": (1, 1, 1)}
    assert report["splits"]["test"]["classes"] == ["3", "4"]
    assert (report["options"]["seed"], report["options"]["basic_blocks"]) == (3, True)

    report = magnet_json(
        "preprocess", tmp_path / "source", "--out", tmp_path / "data", "--shares", "0.75,0,0.25"
    )
    assert {name: s["pairs"] for name, s in report["splits"].items()} == {"train": 435, "test": 45}


@pytest.mark.parametrize(
    ("option", "key", "limit"),
    [
        ("--max-bytes", "max_source_bytes", 60),
        ("--max-nodes", "max_ast_nodes", 28),
        ("--max-edges", "max_flow_edges", 5),
    ],
)
def test_a_limit_skips_larger_fragments_and_is_recorded(small_source, tmp_path, option, key, limit):
    data = tmp_path / "data"
    assert magnet_json("preprocess", small_source, "--out", data)["skipped"] == 0
    report = magnet_json("preprocess", small_source, "--out", data, option, limit)
    assert report["options"][key] == limit
    skipped = [json.loads(line) for line in (data / "skipped.jsonl").read_text().splitlines()]
    assert [row["id"] for row in skipped] == ["4", "5", "6", "7", "8"]
    assert str(limit) in skipped[0]["reason"]


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--pairs", "list.csv", "--pairs takes the name of a split"),
        ("--pairs", "extra=absent.csv", "cannot read absent.csv"),
        ("--max-pairs", "1e6", "a whole number or `all`"),
        ("--clone-share", "half", "a number from 0 to 1"),
        ("--format", "xml", "codexglue"),
        ("--shares", "0.5,0.5", "--shares"),
    ],
)
def test_bad_options_are_named_before_any_work(small_source, tmp_path, option, value, message):
    result = magnet("preprocess", small_source, "--out", tmp_path / "data", option, value, status=2)
    assert message in result.stderr
    assert not (tmp_path / "data").exists()
