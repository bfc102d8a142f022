"""A magnet model, and a pretrained text encoder to put beside it."""

import importlib
import os
import resource
from pathlib import Path
from typing import Protocol

import numpy as np

from throughput import program
from unseen.corpora import Corpus
from unseen.measures import Vectors

SOURCES_IN_A_BATCH = 16


class Embedder(Protocol):
    def vectors(self, corpus: Corpus) -> Vectors: ...
    def seconds_to_embed(self, corpus: Corpus) -> float: ...


def processor_seconds() -> float:
    """Of this process and of those that it has waited for."""
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(one.ru_utime + one.ru_stime for one in used)


class Magnet:
    def __init__(self, model: Path, work: Path) -> None:
        self.model, self.work = model, work

    def written(self, corpus: Corpus) -> Path:
        folder = self.work / "sources" / corpus.name
        for path, text in corpus.sources.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(text)
        return folder

    def preprocessed(self, corpus: Corpus) -> Path:
        dataset = self.work / corpus.name
        if not (dataset / "manifest.json").is_file():
            folder = self.written(corpus)
            options = ("--semantic=none", "--split-by=given", "--max-pairs=100", *corpus.options)
            layout = ("--format=classes", "--languages=java,c,cpp,python")
            program.run("preprocess", folder, "--out", dataset, *layout, *options)
        return dataset

    def vectors(self, corpus: Corpus) -> Vectors:
        path = self.work / f"embeddings-{os.getpid()}.tsv"
        options = ("--split=all", "--brief", "--threads=1", "--embeddings", path)
        program.run("eval", self.model, "--data", self.preprocessed(corpus), *options)
        rows = [line.partition("\t") for line in path.read_text().splitlines()]
        path.unlink()
        # An id lacks its file's ending, unless two files differ in nothing else.
        paths = {source.rpartition(".")[0]: source for source in corpus.sources}
        return {
            paths.get(one, one): np.fromstring(values, np.float32, sep="\t")
            for one, _, values in rows
        }

    def seconds_to_embed(self, corpus: Corpus) -> float:
        folder, start = self.written(corpus), processor_seconds()
        options = ("--whole-files", "--threads=1", "--out", self.work / "speed.npy")
        program.run("embed", folder, "--model", self.model, *options)
        return processor_seconds() - start


class Columns(Magnet):
    """One part of the embedding alone."""

    def __init__(self, model: Path, work: Path, first: int, end: int) -> None:
        super().__init__(model, work)
        self.columns = slice(first, end)

    def vectors(self, corpus: Corpus) -> Vectors:
        parts = {source: whole[self.columns] for source, whole in super().vectors(corpus).items()}
        return {source: one / (np.linalg.norm(one) or 1) for source, one in parts.items()}


class Pretrained:
    """The mean of a Hugging Face encoder's last states, in bf16. It needs `transformers`."""

    def __init__(self, name: str, tokens: int) -> None:
        self.torch, library = map(importlib.import_module, ("torch", "transformers"))
        self.torch.set_num_threads(1)
        self.tokenizer = library.AutoTokenizer.from_pretrained(name)
        self.network = library.AutoModel.from_pretrained(name).to(self.torch.bfloat16).eval()
        self.tokens = tokens

    def vectors(self, corpus: Corpus) -> Vectors:
        paths = sorted(corpus.sources, key=lambda path: len(corpus.sources[path]))
        vectors: Vectors = {}
        for first in range(0, len(paths), SOURCES_IN_A_BATCH):
            some = paths[first : first + SOURCES_IN_A_BATCH]
            texts = [corpus.sources[path].decode(errors="replace") for path in some]
            batch = self.tokenizer(
                texts, padding=True, truncation=True, max_length=self.tokens, return_tensors="pt"
            )
            with self.torch.inference_mode():
                states = self.network(**batch).last_hidden_state.float()
            sums = (states * batch["attention_mask"][..., None]).sum(1)
            vectors.update(zip(some, (sums / sums.norm(dim=1, keepdim=True)).numpy(), strict=True))
        return vectors

    def seconds_to_embed(self, corpus: Corpus) -> float:
        start = processor_seconds()
        self.vectors(corpus)
        return processor_seconds() - start
