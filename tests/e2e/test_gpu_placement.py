"""Which GPU a rank takes, and ranks that share one."""

import json

import pytest
from gpu import CUDA, give_each_rank, gpu_build, require_emulator
from program import magnet, magnet_json
from runs import train


@pytest.fixture(autouse=True)
def with_one_gpu(monkeypatch):
    with gpu_build():
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
        yield


def test_nccl_refuses_ranks_that_share_a_gpu(example_data, tmp_path):
    result = train(example_data, tmp_path, CUDA, "train.backend=nccl", ranks=2, status=2)
    assert "NCCL needs one for each" in result.stderr


def test_nccl_takes_them_if_each_has_a_host_id(example_data, tmp_path):
    require_emulator()  # the acceptance script has a stage for a real one
    with pytest.MonkeyPatch.context() as patch:
        give_each_rank(patch, tmp_path / "build", "NCCL_HOSTID=host$rank")
        settings = (CUDA, "train.backend=nccl", "train.max_steps=2", "eval.final_splits=")
        assert "over nccl" in train(example_data, tmp_path / "run", *settings, ranks=2).stderr


def test_ranks_of_a_slurm_job_share_a_gpu_only_if_asked(example_data, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        give_each_rank(patch, tmp_path / "build", "SLURM_JOB_ID=1")
        run, settings = tmp_path / "run", (CUDA, "train.max_steps=2", "eval.final_splits=")
        refusal = train(example_data, run, *settings, ranks=2, status=2).stderr
        assert "2 ranks share 1 GPU(s)" in refusal and "train.share_gpus=true" in refusal
        assert not json.loads(magnet("doctor", "--json", CUDA, ranks=2, status=1).stdout)["ok"]
        allowed = train(example_data, run, *settings, "train.share_gpus=true", ranks=2)
        assert "over mpi" in allowed.stderr


def test_ranks_that_see_only_their_sockets_gpus_each_get_their_own(tmp_path):
    require_emulator()
    with pytest.MonkeyPatch.context() as patch:
        closest = "CUDA_VISIBLE_DEVICES=$((rank % 2 * 2)),$((rank % 2 * 2 + 1))"
        give_each_rank(patch, tmp_path / "build", f"SLURM_JOB_ID=1 {closest}")
        report = magnet_json("doctor", CUDA, ranks=4)
    assert [rank["gpu"]["index"] for rank in report["ranks"]] == [0, 0, 1, 1]
    assert "4 rank(s) over nccl" in report["all_reduce"]["runtime"]
