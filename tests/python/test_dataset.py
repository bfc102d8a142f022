"""Data sets as PyTorch Geometric objects."""

import pickle

import magnet
import pandas as pd
import pytest
from installed import CORPUS, FILES, SOURCES, needs_geometric


@needs_geometric
@pytest.mark.parametrize("view", ["cfg", "dfg"])
def test_a_stored_graph_is_that_of_its_source(data, view):
    dataset = magnet.Dataset(data, view)
    number = dataset.ids.index(FILES[5].stem)
    graph, (function,) = dataset[number], magnet.graphs(SOURCES[5], view=view)
    assert graph.validate() and dataset.code(number) == SOURCES[5]
    assert sorted(graph.edge_index.T.tolist()) == sorted(function["edges"])
    for i, node in enumerate(function["nodes"]):
        assert dataset.strings[graph.x[i]] == node["kind"]
        assert [dataset.strings[t] for t in graph.tokens[graph.token_index == i]] == node["tokens"]


@needs_geometric
def test_a_loader_batches_the_graphs(data):
    from torch_geometric.loader import DataLoader

    dataset = pickle.loads(pickle.dumps(magnet.Dataset(data)))
    (batch,) = DataLoader(dataset, batch_size=128, num_workers=1)
    assert batch.fragment.tolist() == list(range(128))
    assert batch.num_edges == batch.num_nodes - 128  # trees
    last = dataset[-1]
    assert batch.token_index[-1] == batch.ptr[127] + last.token_index[-1]
    with pytest.raises(IndexError):
        dataset[128]


def test_pairs_are_those_of_the_source(data):
    dataset = magnet.Dataset(data)
    pairs, listed = pd.DataFrame(dataset.pairs("test")), pd.read_csv(CORPUS / "test.csv")
    for side in "ab":
        assert [dataset.ids[number] for number in pairs[side]] == list(listed[side])
    assert list(pairs["label"]) == list(listed["label"]) == list(pairs["type"] != "")
    assert set(pairs["type"]) == {"", "T1", "T2", "VST3", "ST3", "MT3", "T4"}
    assert list(dataset.members("test")) == sorted({*pairs["a"], *pairs["b"]})
    with pytest.raises(magnet.InputError, match="train"):
        dataset.pairs("tset")


def test_preprocessing_takes_the_commands_options():
    summary = magnet.preprocess(
        CORPUS, "-data", pairs={"extra": CORPUS / "test.csv"}, max_pairs={"train": 100}
    )
    assert [summary["splits"][name]["pairs"] for name in ("extra", "train")] == [144, 100]
    assert "extra" in magnet.Dataset("-data").splits
    with pytest.raises(magnet.InputError, match="absent"):
        magnet.preprocess("absent", "other")
    with pytest.raises(magnet.InputError, match="absent"):
        magnet.Dataset("absent")
