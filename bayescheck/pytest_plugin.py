"""The pytest plugin. It imports nothing of ours until a test has."""

import os
import re
import sys
import zlib
from collections.abc import Generator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from bayescheck.result import Result


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("bayescheck").addoption
    add("--bayescheck-seed", type=int, metavar="S", help="the seed of checks that set none")
    add("--bayescheck-report", metavar="DIR", help="write a report here for each failed check")
    add("--bayescheck-cache", metavar="DIR", help="keep the cache of draws here, for CI to restore")


def pytest_configure(config: pytest.Config) -> None:
    # The environment reaches xdist's workers, and any process that a test starts.
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    if (seed := config.getoption("bayescheck_seed")) is not None:
        patch.setenv("BAYESCHECK_SEED", str(seed))
    if folder := config.getoption("bayescheck_cache"):
        patch.setenv("BAYESCHECK_CACHE", os.fspath(config.invocation_params.dir / folder))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    folder = item.config.getoption("bayescheck_report")
    if folder and report.failed and call.excinfo and "bayescheck.verification" in sys.modules:
        from bayescheck.verification import NotVerified

        if isinstance(error := call.excinfo.value, NotVerified) and error.result:
            place = item.config.invocation_params.dir / folder / _folder_name(item.nodeid)
            report.sections.append(("bayescheck", _save(error.result, place)))
    return report


def _folder_name(test: str) -> str:
    """Two tests that differ only in punctuation still get a folder each."""
    return f"{re.sub(r'\W+', '-', test).strip('-')[-60:]}-{zlib.crc32(test.encode()):08x}"


def _save(result: "Result", folder: Path) -> str:
    from bayescheck.problems.errors import InputError

    try:
        return f"Report: {result.save(folder) / 'report.html'}"
    except (InputError, OSError) as error:  # The test's own failure must still be shown.
        return f"No report was written: {error}"
