import itertools
import json
import os
import shutil
from pathlib import Path

import pytest

from CardiacMotionLib import InputError
from CardiacMotionLib.io.results import check_output, read_result, replace_files, replace_folder, write_result


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def held(folder, hidden=True):
    return {
        name: path.read_text()
        for path in folder.rglob("*")
        if path.is_file() and path.name != "contents.json"
        if not (name := path.relative_to(folder).as_posix()).startswith(".") or hidden
    }


OLD = {"run.json": "old", "transforms/0.h5": "old", "transforms/1.h5": "old"}
MEASURED = {"summary.json": "old", "wall/0.vtp": "old"}
USERS = {"notes.txt": "mine", "transforms/mine.h5": "mine", "figures/a.png": "mine"}
NEW = {"run.json": "new", "transforms/0.h5": "new", "preview/1.nrrd": "new"}


def write(folder, files, **options):
    with replace_folder(folder, **options) as draft:
        fill(draft, files)


@pytest.fixture
def earlier(tmp_path):
    folder = tmp_path / "result"
    write(folder, OLD)
    with replace_files(folder, "measurements") as draft:
        fill(draft, MEASURED)
    fill(folder, USERS)
    return folder


def test_a_result_is_replaced_only_with_overwrite_and_users_files_stay(earlier):
    with pytest.raises(InputError, match="`overwrite`"):
        write(earlier, NEW)
    assert held(earlier) == OLD | MEASURED | USERS
    write(earlier, NEW, overwrite=True)
    assert held(earlier) == NEW | USERS
    assert not (earlier / "wall").exists()


def test_a_part_replaces_only_its_own_files(earlier):
    with replace_files(earlier, "measurements") as draft:
        fill(draft, {"summary.json": "new"})
    assert held(earlier) == OLD | USERS | {"summary.json": "new"}


def test_parts_written_into_a_draft_keep_their_names(tmp_path):
    with replace_folder(tmp_path / "result") as draft:
        write(draft, OLD)
        with replace_files(draft, "measurements") as inner:
            fill(inner, MEASURED)
    with replace_files(tmp_path / "result", "measurements"):
        pass
    assert held(tmp_path / "result") == OLD


def test_a_folder_of_other_files_is_never_written_to(tmp_path):
    fill(tmp_path, {"mask.nrrd": "mine"})
    with pytest.raises(InputError, match="holds files but no result"):
        write(tmp_path, NEW, overwrite=True)
    for output in ("mask.nrrd", "mask.nrrd/result"):
        with pytest.raises(InputError, match="not a folder"):
            check_output(tmp_path / output, overwrite=True)
    assert held(tmp_path) == {"mask.nrrd": "mine"}


def test_a_users_file_with_one_of_our_names_is_not_replaced(earlier):
    with pytest.raises(InputError, match=r"notes\.txt was not written by"):
        write(earlier, {"notes.txt": "ours"}, overwrite=True)
    assert held(earlier) == OLD | MEASURED | USERS


def test_a_list_that_names_files_elsewhere_is_refused(earlier):
    fill(earlier.parent, {"thesis.txt": "mine"})
    (earlier / "contents.json").write_text(json.dumps({"cardiacmotion": {"motion": ["../thesis.txt"]}}))
    with pytest.raises(InputError, match="not a list of this result's files"):
        write(earlier, NEW, overwrite=True)
    assert (earlier.parent / "thesis.txt").exists()


def test_the_current_folder_can_be_the_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(".", OLD)
    write(".", NEW, overwrite=True)
    assert held(Path()) == NEW


def test_a_file_that_another_program_holds_stops_the_replacement_before_it_starts(earlier, monkeypatch):
    def as_on_windows(path, mode="r", *args, _open=Path.open, **options):
        if path == earlier / "summary.json" and "+" in mode:
            raise PermissionError(13, "The file is used by another process")
        return _open(path, mode, *args, **options)

    monkeypatch.setattr(Path, "open", as_on_windows)
    with pytest.raises(InputError, match="no other program has these files open"):
        write(earlier, NEW, overwrite=True)
    assert held(earlier) == OLD | MEASURED | USERS


def test_a_failure_while_writing_leaves_nothing(tmp_path):
    with pytest.raises(TypeError):
        write(tmp_path / "result", {"a": "text", "b": None})
    assert not list(tmp_path.iterdir())


def test_death_at_any_step_leaves_the_old_result_or_the_new(earlier, tmp_path, monkeypatch):
    outcomes = []
    for last in itertools.count():
        folder = shutil.copytree(earlier, tmp_path / str(last))
        steps = itertools.count()

        def mortal(call, steps=steps, last=last):
            def step(*args, **options):
                if next(steps) >= last:  # clean-up dies too, as in a killed process
                    raise SystemExit
                return call(*args, **options)

            return step

        with monkeypatch.context() as patch:
            for name in ("rename", "replace", "unlink", "rmdir", "mkdir"):
                patch.setattr(os, name, mortal(getattr(os, name)))
            try:
                write(folder, NEW, overwrite=True)
                break
            except SystemExit:
                pass
        check_output(folder, overwrite=True)
        outcomes.append([OLD | MEASURED | USERS, NEW | USERS].index(held(folder, hidden=False)))
        write(folder, OLD, overwrite=True)
        assert held(folder) == OLD | USERS
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


@pytest.mark.parametrize("room", [300, 5_000, 20_000, 50_000, "all but a byte"])
def test_a_full_disk_leaves_the_earlier_result_whole(case, tmp_path, capfd, room):
    resource = pytest.importorskip("resource")
    write_result(tmp_path, *case())
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    room = room if isinstance(room, int) else max(map(len, before.values())) - 1
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(InputError, match="disk has room"):
            write_result(tmp_path, *case(seed=1), overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
    assert read_result(tmp_path).reference_frame == 3
    assert capfd.readouterr().err == ""
