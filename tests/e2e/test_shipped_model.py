"""The model that ships, which commands use where none is named."""

import csv
import io
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from program import ROOT, magnet, magnet_json
from runs import scores
from trees import IN_C, RENAMED, SUM, UNRELATED, write_tree

SHIPPED = ROOT / "models/general.safetensors"
GCD = {
    "gcd.java": "int gcd(int a, int b) {"
    " while (b != 0) { int t = a % b; a = b; b = t; } return a; }",
    "gcd.c": "long hcf(long m, long n) { return n == 0 ? m : hcf(n, m % n); }",
    "gcd.cpp": "auto f(int x, int y) { while (y > 0) { x %= y; std::swap(x, y); } return x; }",
    "gcd.py": "def euclid(p, q):\n    while q:\n        p, q = q, p % q\n    return p\n",
}
PRIME = {
    "prime.java": "boolean prime(int a) {"
    " for (int b = 2; b * b <= a; b++) if (a % b == 0) return false; return a > 1; }",
    "prime.c": "int ok(long m) {"
    " long n = 2; while (n < m) { if (m % n == 0) return 0; n++; } return 1; }",
    "prime.cpp": "bool f(int x) {"
    " for (int y = 2; y <= std::sqrt(x); ++y) if (x % y == 0) return false; return true; }",
    "prime.py": "def test(p):\n    for q in range(2, p):\n        if p % q == 0:\n"
    "            return False\n    return True\n",
}


def test_it_is_at_most_twelve_megabytes():
    assert SHIPPED.stat().st_size <= 12_000_000


def test_it_knows_a_job_across_languages_and_names(tmp_path):
    for name, code in (GCD | PRIME).items():
        (tmp_path / name).write_text(code)
    vectors = {Path(row["file"]).name: row["vector"] for row in magnet_json("embed", tmp_path)}
    for query, among in permutations(("java", "c", "cpp", "py"), 2):
        for job, other in permutations(("gcd", "prime")):
            cosine = np.array(vectors[f"{job}.{query}"]).dot
            assert cosine(vectors[f"{job}.{among}"]) > cosine(vectors[f"{other}.{among}"])


def test_compare_and_score_use_it_and_its_threshold(tmp_path):
    write_tree(tmp_path, {"A.java": SUM, "B.java": RENAMED, "C.java": UNRELATED, "d.c": IN_C})
    others = ("B.java", "C.java", "d.c")
    found = [magnet_json("compare", tmp_path / "A.java", tmp_path / other) for other in others]
    assert [one["clone"] for one in found] == [True, False, True]
    assert found[0] == magnet_json("compare", SHIPPED, tmp_path / "A.java", tmp_path / "B.java")
    (tmp_path / "pairs.csv").write_text("a,b\n" + "".join(f"A.java,{b}\n" for b in others))
    listed = magnet("score", tmp_path / "pairs.csv", "--root", tmp_path).stdout
    assert [float(row["score"]) for row in csv.DictReader(io.StringIO(listed))] == pytest.approx(
        [one["score"] for one in found], abs=0.01
    )


def test_it_scores_a_stored_data_set_as_it_did(tmp_path):
    """Its weights mean something only for the features that it was trained on."""
    lines = (ROOT / "tests/e2e/shipped_scores.tsv").read_text().splitlines()
    found = scores(SHIPPED, ROOT / "tests/e2e/released/2/data", tmp_path, "--precision=fp32")
    assert found == pytest.approx([float(line.split("\t")[2]) for line in lines], abs=1e-4)


@pytest.mark.parametrize("recipe", ["fine-tune-pairs", "fine-tune-classes"])
def test_the_recipes_for_fine_tuning_start_from_it(
    recipe, example_data, example_classes, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    still = ("optimizer.learning_rate=1e-12", "train.max_steps=1", "train.extend_vocabulary=false")
    config = ROOT / f"configs/{recipe}.yaml"
    data = example_classes if recipe == "fine-tune-classes" else example_data
    magnet("train", config, f"data={data}", "out=run", "train.batch_size=16", *still)
    assert scores(tmp_path / "run", example_data, tmp_path) == pytest.approx(
        scores(SHIPPED, example_data, tmp_path), abs=1e-3
    )
