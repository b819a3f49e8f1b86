"""The tests import the adapter by its own name, so that `pycuda` keeps its meaning here."""

import pytest

from hotkiln.pycuda import tools


@pytest.fixture(autouse=True)
def own_context(device):
    yield from tools.init_cuda_context_fixture()
