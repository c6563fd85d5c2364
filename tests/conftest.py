import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["pytester"]
# The workers are the parallelism; they inherit this, and BLAS threads would only contend.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("repeatable", deadline=None, derandomize=True, max_examples=50)
settings.load_profile("repeatable")


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """One new cache for the whole run, shared by its workers, so no old draws are believed."""
    root = tmp_path_factory.getbasetemp()
    shared_root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BAYESCHECK_CACHE", str(shared_root / "cache"))
        yield


@pytest.fixture(scope="session")
def shared():
    """Other people's data, which is not ours to ship."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the reference data in ../shared, which is not distributed")
    return folder
