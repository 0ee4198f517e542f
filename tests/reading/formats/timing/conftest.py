import json

import pytest


@pytest.fixture
def dump(write):
    """Return a function that writes a value as JSON, and returns the path."""
    return lambda value, name="results.json": write(json.dumps(value), name)
