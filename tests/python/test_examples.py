"""The notebook, and the Python in the manual."""

import re

import magnet
import nbformat
from installed import GEOMETRIC_IMPORTS
from nbclient import NotebookClient


def test_the_notebook_plots_fine_tunes_and_shows_mistakes(tmp_path):
    notebook = nbformat.read(magnet.EXAMPLES / "notebook.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    validations = magnet.read_run(tmp_path / "runs/notebook/corpus/tuned", "validation")
    assert validations[-1]["loss"] < validations[0]["loss"]
    assert "return" in "".join(output.get("text", "") for output in notebook.cells[-1].outputs)


def test_the_manuals_python_runs():
    page = (magnet.EXAMPLES.with_name("docs") / "python-package.md").read_text()
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        if GEOMETRIC_IMPORTS or "torch_geometric" not in block:
            exec(block, names)
    assert names["vectors"].shape[0] == 2 and len(names["alike"]) == 5
    assert list(names["validations"]["step"]) == [10, 20]
