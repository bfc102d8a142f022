"""The small program that users start, and the whole one behind it."""

import os
import shutil
import subprocess

import pytest
from program import BUILD, ROOT, magnet

WHOLE = BUILD / "with-torch/magnet"
SOURCE = ROOT / "examples/corpus/fragments/sort_1a.java"


def libraries_loaded_by(*words):
    environment = os.environ | {"LD_DEBUG": "files"}
    result = subprocess.run([BUILD / "magnet", *words], env=environment, capture_output=True)
    return {name for name in ("libtorch", "libLLVM", "libmpi") if name.encode() in result.stderr}


def test_a_command_loads_only_the_large_libraries_that_it_needs(
    example_data, example_model, tmp_path
):
    for words in (
        ["--version"],
        ["-h"],
        ["train", "--help"],
        ["graph", SOURCE, "--view=semantic"],
        ["inspect", example_data],
        ["status", example_model],
        ["preprocess", ROOT / "examples/corpus", "--out", tmp_path],
    ):
        assert libraries_loaded_by(*words) == set(), words
    assert libraries_loaded_by("doctor") == {"libtorch", "libmpi"}


@pytest.mark.parametrize("words", [["--version"], ["--help"], ["eval", "-h"], ["graph", "--help"]])
def test_both_programs_give_the_same_answer(words):
    assert magnet(*words).stdout == subprocess.check_output([WHOLE, *words], text=True)


def test_an_unknown_command_is_named():
    assert '"trian" is not a command' in magnet("trian", status=2).stderr


def test_a_program_that_was_copied_alone_says_what_it_lacks(tmp_path):
    alone = shutil.copy(BUILD / "magnet", tmp_path)
    result = subprocess.run([alone, "doctor"], capture_output=True, text=True)
    assert result.returncode == 1
    assert "with-torch" in result.stderr
