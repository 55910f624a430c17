from random import Random

import pytest

from archive.redact.redactor import Redactor


@pytest.fixture(scope="session")
def redactor():
    return Redactor()


@pytest.fixture
def rng(request):
    """Seeded by the test's name, so that each test has values of its own and keeps them."""
    return Random(request.node.name)
