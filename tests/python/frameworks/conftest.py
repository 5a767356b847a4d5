"""Runs each test that takes `rank` in three processes, inside a "lockstep" default group.

They are started once for each file, because importing PyTorch takes far longer than the tests.
"""

import pytest
from torch_ranks import SIZE, run_in_rank

import lockstep


@pytest.fixture(scope="module")
def rank(request, tmp_path_factory):
    """For a test's body, its rank. For pytest, each rank's failures by test."""
    calls = {
        item.name: (item.function, item.callspec.params if hasattr(item, "callspec") else {})
        for item in request.session.items
        if item.module is request.module and "rank" in item.fixturenames
    }
    return lockstep.spawn(run_in_rank, SIZE, calls, tmp_path_factory.mktemp("stores"))


def pytest_pyfunc_call(pyfuncitem):
    if "rank" not in pyfuncitem.fixturenames:
        return None
    name = pyfuncitem.name
    if failures := [each[name] for each in pyfuncitem.funcargs["rank"] if name in each]:
        pytest.fail("\n".join(failures), pytrace=False)
    return True
