import nbformat
import pytest

from tests.docs.notebooks import NOTEBOOKS, execute


def kinds(notebook):
    """Return, for each code cell, whether it shows an image and whether it shows HTML."""
    return [
        [
            any(kind in out.get("data", ()) for out in cell.outputs)
            for kind in ("image/png", "text/html")
        ]
        for cell in notebook.cells
        if cell.cell_type == "code"
    ]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_what_was_committed(path):
    committed = nbformat.read(path, as_version=4)
    assert any(image for image, _ in kinds(committed))
    assert kinds(execute(path)) == kinds(committed)
