"""The event files, as TensorBoard itself reads them."""

import pytest
from runs import checkpoint_path, rows, train
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata
from tensorboard.util.tensor_util import make_ndarray


def curve(folder, tag):
    events = EventAccumulator(str(folder), size_guidance={"tensors": 0}).Reload().Tensors(tag)
    return [(event.step, make_ndarray(event.tensor_proto).item()) for event in events]


def test_curves_hold_each_step_once_although_a_resumed_run_repeats_some(example_data, tmp_path):
    settings = ("eval.every_steps=5", "checkpoint.keep=9")
    train(example_data, tmp_path, *settings, "train.max_steps=15")
    checkpoint_path(tmp_path, 15).unlink()
    train(example_data, tmp_path, *settings, ranks=2)

    assert len(rows(tmp_path)) == 20
    for folder, log, tags in (
        ("train", "metrics.jsonl", ["loss", "learning_rate", "gradient_norm", "host_memory_mb"]),
        ("valid", "validation.jsonl", ["loss", "f1"]),
    ):
        for tag in tags:
            expected = [(row["step"], pytest.approx(row[tag])) for row in rows(tmp_path, log)]
            assert curve(tmp_path / "tensorboard" / folder, tag) == expected

    tag = metadata.SESSION_START_INFO_TAG
    summary = EventAccumulator(str(tmp_path / "tensorboard")).Reload().SummaryMetadata(tag)
    shown = metadata.parse_session_start_info_plugin_data(summary.plugin_data.content).hparams
    assert shown["train.max_steps"].number_value == 20
    assert shown["model.views"].string_value == '["ast","cfg","dfg"]'
    assert shown["model.sub_tokens"].bool_value
