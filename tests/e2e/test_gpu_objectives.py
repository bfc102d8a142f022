"""Each objective on a GPU, against the CPU."""

import pytest
from gpu import CPU, CUDA, gpu_build, most_nccl_ranks
from groups import learn
from runs import losses, rows

STEPS = ("train.max_steps=4", "train.batch_size=12", "eval.final_splits=")


@pytest.fixture(scope="module", autouse=True)
def on_the_gpu_build():
    with gpu_build():
        yield


@pytest.mark.parametrize(
    "name", ["infonce", "circle", "triplet", "unlabelled", "bag", "general", "cosines", "retrieved"]
)
def test_one_rank_starts_and_more_resume_a_run_that_follows_the_cpus(
    name, example_classes, example_tree, tmp_path
):
    config, data, *settings = {
        "unlabelled": ("adapt", example_tree, "train.groups=names,parts"),
        "bag": ("bag", example_classes, f"mix.data={example_tree}"),
        "general": ("general", example_classes, f"mix.data={example_tree}"),
        "cosines": ("quick", example_classes, "model.width=16"),
        "retrieved": ("rerank", example_classes, f"train.init_from={tmp_path / 'first'}"),
    }.get(name, ("contrastive", example_classes, f"loss.name={name}"))
    if name == "retrieved":
        learn("contrastive", data, tmp_path / "first", *STEPS)
    # Passes so small that some are encoded twice.
    settings += [*STEPS, "train.pass_nodes=400", "train.activation_mb=1"]
    learn(config, data, tmp_path / "cpu", *settings, CPU)
    learn(config, data, tmp_path / "gpu", *settings, CUDA, "train.max_steps=2")
    ranks = min(2, most_nccl_ranks())
    result = learn(
        config, data, tmp_path / "gpu", *settings, CUDA, "train.backend=nccl", ranks=ranks
    )
    assert "resuming after step 2" in result.stderr
    assert len(rows(tmp_path / "gpu")) == 4
    assert losses(tmp_path / "gpu") == pytest.approx(losses(tmp_path / "cpu"), rel=2e-3)
