"""`fit` and `predict` lose no work, whatever happens to the console, the disk or the memory."""

import errno
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from superlearner_core import Analysis, InputError, load_model
from superlearner_core.saving.writing import replace_files, write_file
from superlearner_ui.jobs import Job
from tests import simulated

FLAGS = ["--outcome", "y", "--folds", 2, "--learner", "logistic", "--jobs", 1]
TABLES = ["performance.csv", "predictions.csv", "settings.json", "weights.csv"]


@pytest.fixture
def table_path(tmp_path):
    simulated.binary(60).rename(columns={"x3": "≥2500 g"}).to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


@pytest.fixture
def output_directory(tmp_path):
    """Holds an earlier run and a file of the user's."""
    (directory := tmp_path / "out").mkdir()
    for name in (*TABLES, "model.slm", "report.html", "notes.txt"):
        (directory / name).write_text("old")
    return directory


@pytest.fixture(autouse=True)
def stub_report(monkeypatch):
    monkeypatch.setattr(Analysis, "report_html", lambda *_, **__: "report")


def list_files(directory):
    """The names of the files that are unchanged, and of all other entries."""
    names = sorted(path.name for path in directory.iterdir())
    old = [
        name for name in names if (directory / name).is_file() and (directory / name).read_bytes() == b"old"
    ]
    return old, [name for name in names if name not in old]


def create_raiser(error):
    def raise_error(*_, **__):
        raise error

    return raise_error


def test_a_closed_pipe_loses_no_file(table_path, output_directory):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["fit", table_path, "--out", output_directory, "--no-report", *FLAGS]
    program = [sys.executable, "-c", "from superlearner_ui.cli import main; main()", *map(str, arguments)]
    exit_code = subprocess.call(program, stdout=writer, stderr=writer, cwd=Path(__file__).parents[2])
    os.close(writer)
    assert (exit_code, list_files(output_directory)) == (0, (["notes.txt"], TABLES))


def test_characters_that_the_console_lacks_are_escaped(command, table_path, tmp_path, monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), "cp1252")
    monkeypatch.setattr(sys, "stdout", console)
    flags = ["--outcome", "≥2500 g", "--folds", 2, "--learner", "linear"]
    assert command("fit", table_path, "--out", tmp_path / "out", *flags).code == 0
    assert list_files(tmp_path / "out")[1] == sorted([*TABLES, "model.slm", "report.html"])
    assert command("describe", table_path).code == 0
    assert console.buffer.getvalue().count(rb"\u22652500 g") > 1


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_latin_1_paths_work(command, table_path, tmp_path):
    source, out = (tmp_path / os.fsdecode(name) for name in (b"d\xe9c\xe8s.csv", b"r\xe9sultats"))
    assert command("fit", table_path.rename(source), "--out", out, *FLAGS).code == 0
    assert command("predict", out / "model.slm", source, "--out", out / source.name).code == 0
    assert len((out / source.name).read_bytes().splitlines()) == 61


def test_ctrl_c_during_the_report_keeps_the_fit(command, table_path, output_directory, monkeypatch):
    monkeypatch.setattr(Analysis, "report_html", create_raiser(KeyboardInterrupt))
    result = command("fit", table_path, "--out", output_directory, *FLAGS)
    assert result.code == 130
    assert list_files(output_directory) == (["notes.txt"], ["model.slm", *TABLES])
    assert "Removed the report.html of an earlier run" in result.err
    assert load_model(output_directory / "model.slm").experience.rows == 60


def test_a_full_disk_keeps_the_earlier_run(command, table_path, output_directory, monkeypatch):
    before = list_files(output_directory)
    monkeypatch.setattr(os, "fsync", create_raiser(OSError(errno.ENOSPC, "No space left on device")))
    result = command("fit", table_path, "--out", output_directory, *FLAGS)
    assert (result.code, "No space left" in result.err) == (2, True)
    with pytest.raises(InputError, match="No space left"):
        write_file(output_directory / "model.slm", b"new")
    assert list_files(output_directory) == before


@pytest.mark.parametrize("rename_count", range(1, 7))
def test_ctrl_c_between_renames_restores_the_earlier_run(output_directory, monkeypatch, rename_count):
    before, renames, rename = list_files(output_directory), [], Path.replace

    def rename_and_interrupt(source, target):
        renames.append(rename(source, target))
        if len(renames) == rename_count:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", rename_and_interrupt)
    with pytest.raises(KeyboardInterrupt):
        replace_files(output_directory, dict.fromkeys(["added", *TABLES[:2]], b"new"), ["report.html"])
    assert list_files(output_directory) == before


@pytest.mark.parametrize("name", ["notes.txt", "notes.txt/below", "."])
def test_an_unusable_out_stops_before_fitting(command, table_path, output_directory, name):
    (output_directory / "report.html").unlink()
    (output_directory / "report.html").mkdir()
    result = command("fit", table_path, "--out", output_directory / name, *FLAGS)
    assert (result.code, len(result.err.splitlines())) == (2, 1)
    assert "cannot be written" in result.err


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_inputs_are_protected_through_links(command, table_path, tmp_path, link):
    (tmp_path / "s.json").write_text('{"outcome": "y"}')
    (tmp_path / "m.slm").write_text("model")
    for source, name in ((table_path, "report.html"), (tmp_path / "s.json", "settings.json")):
        link(source, tmp_path / name)
        result = command("fit", table_path, "--settings", tmp_path / "s.json", "--out", tmp_path, *FLAGS)
        assert (result.code, f'overwrite "{source}"' in result.err) == (2, True)
        (tmp_path / name).unlink()
    for source in (table_path, tmp_path / "m.slm"):
        link(source, out := tmp_path / f"{source.stem}.out")
        assert "overwrite" in command("predict", tmp_path / "m.slm", table_path, "--out", out).err


def test_format_1_settings_repeat_in_place_as_format_2(command, table_path, tmp_path):
    path = tmp_path / "settings.json"
    path.write_text('{"format": 1, "reading": {}, "outcome": "y", "folds": 2, "learners": ["mean"]}')
    assert command("fit", table_path, "--settings", path, "--out", tmp_path, "--no-report").code == 0
    assert [json.loads(path.read_text())[key] for key in ("format", "folds")] == [2, 2]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ({"reading": {"name": "x"}}, 'no setting "name"'),
        ({"reading": {"source": "x"}}, 'no setting "source"'),
        ({"reading": {"header_row": "top"}}, "header_row"),
        ({"reading": {"encoding": "a\0"}}, "encoding"),
        ({"reading": []}, '"reading"'),
        ({"cls": 1}, 'no setting "cls"'),
        ({"format": 3}, "newer release"),
        ({"format": "2"}, "not a settings file"),
    ],
)
def test_a_faulty_settings_file_exits_2(command, table_path, tmp_path, content, expected):
    (tmp_path / "s.json").write_text(json.dumps(content))
    result = command("fit", table_path, "--settings", tmp_path / "s.json", "--out", tmp_path / "out", *FLAGS)
    assert result.code == 2
    assert expected in result.err


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("can't start new thread")])
def test_running_out_of_memory_gets_a_message(command, table_path, tmp_path, monkeypatch, error):
    monkeypatch.setattr(Analysis, "run", create_raiser(error))
    result = command("fit", table_path, "--out", tmp_path, *FLAGS)
    assert (result.code, "Error: Memory ran out" in result.err) == (2, True)
    job = Job(create_raiser(error))
    job.wait()
    assert job.problem.startswith("Memory ran out")
