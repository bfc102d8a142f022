"""Data with classes and without labels, from the bundled corpus, and runs that learn from it."""

from program import ROOT, magnet

FRAGMENTS = sorted((ROOT / "examples/corpus/fragments").glob("*.java"))
IMPLEMENTATIONS = {"train": "1234", "valid": "56", "test": "78"}

SHORT = (
    "train.batch_size=16",
    "train.max_steps=8",
    "train.log_every=1",
    "train.precision=fp32",
    "train.device=cpu",
    "train.threads=1",
    "schedule.warmup_steps=2",
    "eval.brief=true",
)
NARROW = {
    "contrastive": ("model.width=16", "model.readout_width=40", "model.min_count=3"),
    "adapt": ("model.width=16", "model.readout_width=40", "model.min_count=3"),
    "bag": ("model.width=16", "model.hash_buckets=4096"),
    "general": (
        *("model.width=16", "model.layers=2", "model.readout_width=40", "model.bag_width=16"),
        *("model.lexical_width=64", "model.hash_buckets=512", "model.min_count=3"),
        "mix.weights=1,1",
    ),
}


def preprocess_by_task(folder):
    """The corpus with its own splits, but with each method's task as its class, and no pairs."""
    words = ["preprocess", ROOT / "examples/corpus", "--out", folder / "data"]
    for split, numbers in IMPLEMENTATIONS.items():
        names = [path.stem for path in FRAGMENTS if path.stem[-2] in numbers]
        (folder / split).write_text("id,class\n" + "".join(f"{n},{n[:-3]}\n" for n in names))
        words += ["--fragments", f"{split}={folder / split}"]
    magnet(*words)
    return folder / "data"


def preprocess_as_tree(folder):
    (folder / "tree").mkdir()
    for path in FRAGMENTS:
        (folder / "tree" / path.name).write_text(f"class C {{\n{path.read_text()}}}\n")
    magnet("preprocess", folder / "tree", "--format", "tree", "--out", folder / "data")
    return folder / "data"


def arguments(config, data, run, *settings):
    path = ROOT / f"configs/{config}.yaml"
    words = (*SHORT, *NARROW.get(config, ()), *settings)
    return ("train", path, f"data={data}", f"out={run}", *words)


def learn(config, data, run, *settings, **options):
    return magnet(*arguments(config, data, run, *settings), **options)
