"""scripts/lay-out-data, on mock downloads that have the layouts of the real repositories."""

import filecmp
import json
import os
import shutil
import subprocess
import zipfile

import pytest
from program import ROOT, magnet

FUNCTIONS = "Expanding-Software-Horizons-Code-Clone-Detection-via-Data-driven-Methods/BCB"
SAMPLES = "attack-pretrain-models-of-code"
LISTS = {
    "train.txt": f"{SAMPLES}/CodeXGLUE/Clone-detection-BigCloneBench/dataset/train_sampled.txt",
    "valid.txt": f"{SAMPLES}/GraphCodeBERT/clonedetection/dataset/valid_sampled.txt",
    "test.txt": f"{SAMPLES}/CodeXGLUE/Clone-detection-BigCloneBench/dataset/test_sampled.txt",
}
FULL = "CodeXGLUE-main/Code-Code/Clone-detection-BigCloneBench/dataset"
ATCODER = "CLCDSA/Source Codes/AtCoder"
SCB = "unseen-clones/datasets/scb"
PROGRAM = "print(max(map(int, input().split())))"
METHOD = 'String f() {\r\n  return "é";\r\n}'


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def write_scb_clone(downloads, language, number, question, answers):
    text = f"/*\n*  Stack overflow Question #:{question}\n*/\n" + "".join(f"{a}\n" for a in answers)
    path = downloads / SCB / language / f"Stand Alone Clones/Clone{number}"
    if language == "Java":
        path, text = path.with_suffix(".java"), f"public class Clone{number} {{\n{text}}}\n"
    write(path, text.replace("\n", "\r\n") if number % 2 else text)


def files_in(folder):
    return sorted(str(file.relative_to(folder)) for file in folder.rglob("*") if file.is_file())


def lay_out(downloads, *names, status=0):
    result = subprocess.run(
        [ROOT / "scripts/lay-out-data", downloads, *names],
        env={**os.environ, "MAGNET_DATA": str(downloads.parent / "data")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def downloads(tmp_path):
    folder = tmp_path / "my downloads"
    for number in (100, 74, 661):
        write(folder / FUNCTIONS / f"bigclonebenchdata/{number}.txt", METHOD)
    for name in ("traindata.txt", "devdata.txt"):
        write(folder / FUNCTIONS / name, "")
    for count, path in enumerate(LISTS.values(), 1):
        write(folder / path, "74\t100\t1\r\n" * count)
    # The same repository has a longer list of this name, which the figures do not use.
    write(folder / SAMPLES / "GraphCodeBERT/clonedetection/dataset/test_sampled.txt", "")
    for name in ("data.jsonl", *LISTS):
        write(folder / FULL / name, "")
    for name in ("ref", "raw", "ref_neg", "raw_neg", "predict_codebert"):
        write(folder / "code-clone-detection/data" / name / "T1.csv", "")
    for name in ("snippets/2_1#8#29.java", "finaltruth.csv", "strata.csv"):
        write(folder / "BigCloneBench-Sample-Validation/BCB406" / name, "")
    for name, code in {"1/2": "a", "1/3": "a", "81/45": "b", "81/145": "b", "81/7": "c"}.items():
        write(folder / f"dataset-poj-104/codexglue/{name}.cpp", code)
    write(folder / ATCODER / "abc002/A/1.py", PROGRAM)
    for language in ("Java", "C"):
        for number, question in ((10, 8), (2, 7), (1, 7)):
            answers = [f"int {name}{number}() {{\n}}\n" for name in "fg"]
            write_scb_clone(folder, language, number, question, answers)
    (folder / "graphmatch_clone").mkdir()
    with zipfile.ZipFile(folder / "graphmatch_clone/googlejam4_src.zip", "w") as archive:
        for name in ("1/", "1/googlejam1.p003.A.java", "1/._A.java", "12/B.java", "../C.java"):
            archive.writestr(f"googlejam4_src/{name}", "")
    return folder


def test_every_data_set_is_laid_out(downloads, data):
    lay_out(downloads)
    assert {folder.name: files_in(folder) for folder in data.iterdir()} == {
        "bcb": ["data.jsonl", "test.txt", "train.txt", "valid.txt"],
        "bcb-full": ["data.jsonl", "test.txt", "train.txt", "valid.txt"],
        "bcb-faast": [
            *(f"bigclonebenchdata/{number}.txt" for number in (100, 661, 74)),
            "devdata.txt",
            "traindata.txt",
        ],
        "bcb-export": ["raw/T1.csv", "raw_neg/T1.csv", "ref/T1.csv", "ref_neg/T1.csv"],
        "bcb406": ["finaltruth.csv", "snippets/2_1#8#29.java"],
        "gcj": ["1/googlejam1.p003.A.java", "12/B.java"],
        "poj104": ["1/2.cpp", "1/3.cpp", "81/45.cpp", "81/7.cpp"],
        "atcoder": ["python/abc002_A/1.py", "splits.tsv"],
        "scb": [
            f"{language}/{name}"
            for language in ("c", "java")
            for name in ("data.jsonl", "functionality.tsv", "test.txt")
        ],
    }


def test_atcoder_is_cleaned_and_split_by_problem(downloads, data):
    programs = {
        "abc002/A/2.py": PROGRAM.replace(", ", ","),  # a duplicate but for blanks
        "abc002/A/3.py": "print(1)",
        "abc002/A/4.py": "#" * 30_001,
        "abc002/A/5.cs": "class InAnotherLanguage {}",
        "abc002/A/6.c": "int filed_under_two_problems;",
        "abc002/B/7.c": "int filed_under_two_problems;",
        "abc002/B/8.java": "\ufeffclass WithByteOrderMark {\r\n}",
        "abc001/C/9.cpp": "int in_a_sound_problem;",
        "abc001/A/10.cpp": "int in_a_mixed_up_problem;",
    }
    for path, code in programs.items():
        write(downloads / ATCODER / path, code)
    lay_out(downloads, "atcoder")
    assert {
        name: (data / "atcoder" / name).read_bytes() for name in files_in(data / "atcoder")
    } == {
        "cpp/abc001_C/9.cpp": b"int in_a_sound_problem;",
        "java/abc002_B/8.java": b"class WithByteOrderMark {\n}",
        "python/abc002_A/1.py": PROGRAM.encode(),
        "splits.tsv": b"problem\tsplit\nabc001_C\tvalid\nabc002_A\ttrain\nabc002_B\ttest\n",
    }


@pytest.mark.parametrize("language", ["java", "c"])
def test_scb_gets_a_non_clone_from_another_question_for_each_clone(downloads, data, language):
    lay_out(downloads, "scb")
    folder = data / "scb" / language
    rows = [json.loads(line) for line in (folder / "data.jsonl").read_text().splitlines()]
    codes = [f"int {name}{number}() {{\n}}\n" for number in (1, 2, 10) for name in "fg"]
    assert rows == [{"func": code, "idx": str(at)} for at, code in enumerate(codes)]
    questions = dict(map(str.split, (folder / "functionality.tsv").read_text().splitlines()))
    pairs = [line.split() for line in (folder / "test.txt").read_text().splitlines()]
    found = [(questions[a] == questions[b], label) for a, b, label in pairs]
    assert found == [(True, "1")] * 3 + [(False, "0")] * 3


def test_magnet_reads_the_repacked_bigclonebench(downloads, data, tmp_path):
    assert lay_out(downloads, "bcb").stderr.count("is not the list of the manual's figures") == 3
    rows = [json.loads(line) for line in (data / "bcb/data.jsonl").read_text().splitlines()]
    assert rows == [{"func": METHOD, "idx": number} for number in ("74", "100", "661")]
    table = magnet("preprocess", data / "bcb", "--out", tmp_path / "shards").stdout
    pairs = [line.split()[:2] for line in table.splitlines()[-3:]]
    assert pairs == [["train", "1"], ["valid", "2"], ["test", "3"]]


def test_a_missing_download_is_an_error_only_if_it_was_asked_for(downloads, data):
    shutil.rmtree(downloads / SAMPLES)
    assert f"soarsmu/{SAMPLES}" in lay_out(downloads, "bcb", status=2).stderr
    assert "bcb: skipped" in lay_out(downloads).stderr
    assert (data / "gcj").is_dir() and not (data / "bcb").exists()


def test_no_download_at_all_is_an_error(tmp_path):
    (tmp_path / "empty").mkdir()
    assert lay_out(tmp_path / "empty", status=2).stderr.count("skipped") == 9


@pytest.mark.parametrize(
    ("name", "path", "content", "message"),
    [
        ("gcj", "graphmatch_clone/googlejam4_src.zip", b"PK", "is damaged"),
        ("gcj", "graphmatch_clone-master/googlejam4_src.zip", b"", "keep one"),
        ("bcb", f"{FUNCTIONS}/bigclonebenchdata/661.txt", b"\xff", "661.txt is not UTF-8"),
        ("bcb", LISTS["test.txt"], None, "has no CodeXGLUE/"),
        ("atcoder", f"{ATCODER}/abc002/A/1.py", None, "has no programs"),
        ("scb", f"{SCB}/C/Stand Alone Clones/Clone2", b"int f() {}", "Clone2 does not hold"),
        ("scb", f"{SCB}/C/Stand Alone Clones/Clone10", None, "fewer than two questions"),
    ],
)
def test_a_faulty_download_leaves_nothing_behind(downloads, data, name, path, content, message):
    if content is None:
        (downloads / path).unlink()
    else:
        (downloads / path).parent.mkdir(exist_ok=True)
        (downloads / path).write_bytes(content)
    assert message in lay_out(downloads, name, status=2).stderr
    assert list(data.iterdir()) == []


def test_a_data_set_that_exists_is_left_alone(downloads, data):
    write(data / "gcj/mine.txt", "mine")
    assert "left as it is" in lay_out(downloads, "gcj").stdout
    assert files_in(data) == ["gcj/mine.txt"]


def test_the_real_files_give_the_bigclonebench_of_the_figures(real_data, tmp_path, data):
    downloads = tmp_path / "downloads"
    (downloads / FUNCTIONS).parent.mkdir(parents=True)
    (downloads / FUNCTIONS).symlink_to((real_data / "bcb-faast").resolve())
    for name, path in LISTS.items():
        write(downloads / path, (real_data / "bcb" / name).read_text())
    assert lay_out(downloads, "bcb").stderr == ""
    assert (data / "bcb/data.jsonl").read_bytes() == (real_data / "bcb/data.jsonl").read_bytes()


def test_the_real_files_give_the_scb_of_the_figures(real_data, tmp_path, data):
    downloads = tmp_path / "downloads"
    for language in ("Java", "C"):
        folder = real_data / "scb" / language.lower()
        entries = map(json.loads, (folder / "data.jsonl").read_bytes().splitlines())
        codes = [entry["func"] for entry in entries]
        questions = (folder / "functionality.tsv").read_text().split()[1::4]
        for number, question in enumerate(questions):
            write_scb_clone(downloads, language, number, question, codes[2 * number :][:2])
    lay_out(downloads, "scb")
    names = files_in(data / "scb")
    assert filecmp.cmpfiles(data / "scb", real_data / "scb", names, shallow=False)[0] == names


def test_the_real_files_give_the_atcoder_of_the_figures(real_data, tmp_path, data):
    downloads, real = tmp_path / "downloads", real_data / "atcoder"
    for file in real.glob("*/*/*"):
        folder = downloads / ATCODER / file.parent.name.replace("_", "/")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / file.name).symlink_to(file.resolve())
    lay_out(downloads, "atcoder")
    names = [name for name in files_in(real) if name != "SOURCE.txt"]
    assert filecmp.cmpfiles(data / "atcoder", real, names, shallow=False)[0] == names
