import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bayescheck as bc
from bayescheck.cli import main
from bayescheck.mcmc import cache, sampling

PROBLEM = bc.curve_fit([0, 0.5, 1], [0.1, 0.9, 0.2], degree=1, alpha=0.5, beta=4, x_new=[0.3])


@pytest.fixture(autouse=True)
def runs(tmp_path, monkeypatch):
    """An empty cache, and a list that grows each time that NUTS is run."""
    monkeypatch.setenv("BAYESCHECK_CACHE", str(tmp_path / "cache"))
    calls, sample = [], sampling.sample
    monkeypatch.setattr(sampling, "sample", lambda *given: calls.append(1) or sample(*given))
    return calls


def test_a_hit_gives_the_same_result_without_sampling(runs):
    first, second = bc.verify(PROBLEM), bc.verify(PROBLEM)
    assert len(runs) == 1
    assert first.to_json() == second.to_json() == bc.verify(PROBLEM, cache=False).to_json()


def test_formulas_are_never_cached(runs):
    right = bc.closed_forms(PROBLEM)["posterior_mean"]
    assert [bc.verify(PROBLEM, posterior_mean=m).verdict for m in (right, right + 1)] == [
        "pass",
        "fail",
    ]
    assert len(runs) == 1


def test_the_key_covers_the_problem_the_settings_and_the_libraries(runs, monkeypatch):
    changes = [
        {},
        {"alpha": 0.5 + 1e-12},
        {"beta": 5.0},
        {"t": PROBLEM.t[::-1]},
        {"x_new": np.ones(1)},
    ]
    for change in changes:
        bc.verify(replace(PROBLEM, **change))
    for settings in ({"seed": 1}, {"draws": 900}, {"chains": 3}):
        bc.verify(PROBLEM, **settings)
    assert len(cache.entries()) == len(runs) >= 8
    before = cache._source_digest.__wrapped__("bayescheck.mcmc.linear")
    monkeypatch.setattr(cache, "versions", lambda: {"pymc": "next"})
    assert cache._source_digest.__wrapped__("bayescheck.mcmc.linear") != before


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:-99] + bytes([b[-99] ^ 1]) + b[-98:]],
)
def test_a_damaged_entry_is_rebuilt(damage, runs):
    expected = bc.verify(PROBLEM).to_json()
    ((path, _),) = cache.entries()
    path.write_bytes(damage(path.read_bytes()))
    assert bc.verify(PROBLEM).to_json() == expected
    assert len(runs) == 2


def test_another_problems_entry_is_not_believed():
    bc.verify(PROBLEM)
    bc.verify(replace(PROBLEM, beta=9.0))
    (other, _), (own, _) = cache.entries()
    shutil.copy(other, own)
    assert bc.verify(PROBLEM).verdict == "pass"


def test_a_full_disk_costs_only_the_cache(monkeypatch):
    write = Path.write_bytes

    def half(path, data):
        write(path, data[:100])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", half)
    assert bc.verify(PROBLEM).verdict == "pass"
    assert not list(cache.folder().iterdir())


def test_the_least_recently_used_go_first_and_only_our_files(monkeypatch, runs):
    bc.verify(PROBLEM)
    monkeypatch.setattr(cache, "MOST_BYTES", 2.5 * cache.entries()[0][1])
    (cache.folder() / "my.reference").write_text("mine")
    for seed in (1, 0, 2, 0):
        bc.verify(PROBLEM, seed=seed)
    assert (len(runs), len(cache.entries())) == (3, 2)
    assert main(["cache", "--clear"]) == 0
    assert [path.name for path in cache.folder().iterdir()] == ["my.reference"]


def test_four_processes_share_one_cache():
    with ProcessPoolExecutor(4, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(main, [["verify", "curve-fit", "--no-report"]] * 8)) == [0] * 8
    assert len(cache.entries()) == 1
