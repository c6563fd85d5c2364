import errno
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import arviz
import numpy as np
import pytest

from bayescheck.comparisons.draws import Draws
from bayescheck.problems.errors import InputError
from bayescheck.reports import folder, saved
from bayescheck.result import check_destination, load

VERSION_1 = Path(__file__).with_name("version_1")


def contents(path):
    files = (file for file in path.rglob("*") if file.is_file() and file.name != folder.LOCK)
    return {file.relative_to(path).as_posix(): file.read_bytes() for file in files}


def run_files(mark, *names):
    files = {name: f"{mark} {name}".encode() for name in ("report.html", *names)}
    digests = {name: folder.digest(data) for name, data in files.items()}
    return files | {saved.NAME: saved.encode({"files": digests})}


OLD = run_files("old", "report.pdf", "figures/a.svg", "tables/gone.csv")
NEW = run_files("new", "draws.nc", "figures/a.svg", "figures/b.svg")


def test_a_new_run_leaves_no_stale_file_and_keeps_the_users(tmp_path):
    folder.write(tmp_path, OLD)
    own = {"essay.md": b"mine", "figures/mine.png": b"mine", "report.pdf": b"annotated"}
    for name, data in own.items():
        (tmp_path / name).write_bytes(data)
    folder.write(tmp_path, NEW)
    assert contents(tmp_path) == NEW | own
    assert not (tmp_path / "tables").exists()


@pytest.mark.parametrize("name", ["result.json", "report.html", "draws.nc", "figures/b.svg"])
@pytest.mark.parametrize("earlier", [False, True])
def test_a_users_file_is_never_replaced(tmp_path, name, earlier):
    if earlier:
        folder.write(tmp_path, OLD)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"mine": 1}')
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{Path(name).name} .* will not be replaced"):
        folder.write(tmp_path, NEW)
    assert contents(tmp_path) == before


def test_a_list_of_files_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "thesis.tex").write_bytes(b"x")
    listing = saved.encode({"files": {"../thesis.tex": folder.digest(b"x")}})
    (tmp_path / "run" / saved.NAME).write_bytes(listing)
    folder.write(tmp_path / "run", NEW)
    assert (tmp_path / "thesis.tex").exists()
    with pytest.raises(InputError, match="cannot be a file of a run"):
        folder.write(tmp_path / "run", run_files("new", "figures/../../a.svg"))


def test_a_destination_is_refused_with_nothing_written(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="is not from a run"):
        check_destination(tmp_path)
    with pytest.raises(InputError, match="is not a folder"):
        check_destination(tmp_path / "report.html" / "out")
    with pytest.raises(InputError, match=r"notes\.md: there is no such file"):
        check_destination(tmp_path / "out", tmp_path / "notes.md")
    check_destination(tmp_path / "new" / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_a_full_disk_leaves_the_earlier_run(tmp_path, monkeypatch):
    folder.write(tmp_path, OLD)
    room = iter([True, True, False])

    def fsync(file):
        if not next(room):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(InputError, match="No space left"):
        folder.write(tmp_path, NEW)
    assert contents(tmp_path) == OLD


KILLED = """
import os, sys
from pathlib import Path
from bayescheck.reports import folder
root, steps = Path(sys.argv[1]), iter(range(int(sys.argv[2]), -1, -1))
def die(event, arguments):
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") and not next(steps):
        os._exit(9)
sys.addaudithook(die)
folder.write(root, {files})
"""


def test_a_kill_at_any_step_leaves_one_whole_run(tmp_path):
    survivors = []
    for step in range(100):
        path = tmp_path / str(step)
        folder.write(path, OLD)
        script = KILLED.format(files=NEW)
        status = subprocess.run([sys.executable, "-c", script, path, str(step)]).returncode
        assert status in (0, 9)
        with folder.reading(path):
            found = {k: v for k, v in contents(path).items() if folder.STAGING not in k}
        survivors.append([OLD, NEW].index(found))
        folder.write(path, OLD)
        assert contents(path) == OLD
        if not status:
            break
    assert survivors == sorted(survivors)
    assert survivors.count(0) > 1
    assert survivors.count(1) > len(NEW)


def test_writers_take_turns(tmp_path):
    def write(files):
        folder.check(tmp_path, pdf=True)
        folder.write(tmp_path, files)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, [OLD, NEW] * 8))
    assert contents(tmp_path) in (OLD, NEW)


def test_rendering_again_changes_nothing_and_keeps_the_options(tmp_path, full):
    notes, run = tmp_path / "notes.md", tmp_path / "run"
    notes.write_text("My $x^2$ thoughts.")
    full().save(run, pdf=True, title="Sheet 3", author="Me", notes=notes)
    first = contents(run)
    notes.unlink()
    load(run).save(run)
    assert contents(run) == first
    load(run).save(run, title="Sheet 4")
    assert load(run).options == saved.Options("Sheet 4", "Me", "My $x^2$ thoughts.", pdf=True)


def test_draws_of_any_name_and_shape_open_in_arviz(tmp_path, bare):
    shapes = {"w": (0,), "a/b": (2, 3), "a_b": (), "chain": (), "w_dim_0": (2,), "μ 1": ()}
    posterior = {name: np.ones((2, 5, *shape)) * len(name) for name, shape in shapes.items()}
    draws = Draws(posterior, {}, {"diverging": np.eye(2, 5, dtype=bool)}, {"m": np.array(3)})
    run = bare(draws=draws).save(tmp_path)
    with arviz.from_netcdf(run / "draws.nc") as tree:
        assert tree.posterior["μ 1"].dims == ("chain", "draw")
        assert tree.sample_stats["diverging"].dtype == bool
    np.testing.assert_equal(vars(load(run).draws), vars(draws))


def test_format_version_1_still_opens(tmp_path):
    """The folder version_1 is as the first release wrote it. Never write it again."""
    result = load(VERSION_1)
    assert (result.verdict, result.options.title, result.run.seed) == ("fail", "Sheet 1", 7)
    assert result.values["w"] == [[1.0, np.inf], [0.5, 2.0]]
    assert np.isnan(result.charts[0].panels[0].layers[0].y[1])
    assert result.draws.posterior["w"].shape == (2, 40)
    assert "My own words" in (result.save(tmp_path) / "report.html").read_text(encoding="utf-8")


def edited(**changes):
    return lambda data: json.dumps(json.loads(data) | changes).encode()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("result.json", edited(format_version=2), "format version 2.*Upgrade"),
        ("result.json", edited(format="other"), "not from bayescheck"),
        ("result.json", edited(checks=3), "damaged"),
        ("result.json", lambda data: data[:200], "damaged"),
        ("result.json", None, "No such file"),
        ("draws.nc", lambda data: data[:-1], "damaged"),
        ("draws.nc", None, "damaged"),
    ],
)
def test_a_damaged_run_is_refused(tmp_path, name, damage, message):
    path = shutil.copytree(VERSION_1, tmp_path / "run") / name
    if damage:
        path.write_bytes(damage(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(InputError, match=message):
        load(path.parent)
