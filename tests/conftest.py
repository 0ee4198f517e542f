import os
from pathlib import Path

# Test workers share the cores, so more threads would only contend.
for _variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(_variable, "1")
os.environ.setdefault("MPLBACKEND", "Agg")

import pytest  # noqa: E402
from hypothesis import HealthCheck, settings  # noqa: E402

from tests.support import ROOT  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """Return a function that finds a file of other people's results, or skips the test."""
    folder = Path(os.environ.get("BENCHPOST_SHARED", ROOT.parent / "shared"))

    def find(name):
        if not (folder / name).exists():
            pytest.skip(f"{name} is not under BENCHPOST_SHARED; it is not ours to ship")
        return folder / name

    return find


@pytest.fixture
def write(tmp_path):
    """Return a function that writes text or bytes to a new file, and returns its path."""

    def write(content, name="results.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
