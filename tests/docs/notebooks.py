"""Execute the tutorials. As a script, save their new output and the README's figure."""

import os
import sys
import tempfile
from unittest import mock

import nbformat
from nbclient import NotebookClient

import benchpost as bp
from tests.support import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


def execute(path):
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ):
        os.environ.pop("MPLBACKEND", None)
        NotebookClient(notebook, timeout=900, record_timing=False).execute(cwd=folder)
    return notebook


if __name__ == "__main__":
    for path in NOTEBOOKS:
        if path.name.startswith(tuple(sys.argv[1:]) or ""):
            nbformat.write(execute(path), path)
    fit = bp.compare(example="sorting-sizes", smooth="size", by="hardware", engine="analytic")
    fit.plot("curve").savefig(ROOT / "docs" / "crossover.png", dpi=130, metadata={"Software": None})
