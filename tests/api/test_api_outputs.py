"""An output never costs the user what was there: permissions, links, devices or the message."""

import gzip
import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from distbli.core.errors import StoreError
from distbli.formats.locations import atomic_output

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices")
EXPORT = "export", "out", "--config", "supervised", "--max-words", "1", "--top-k", "1"
ROW = "aa\tbb\tpa\tpa\t1\t"


@pytest.fixture
def run_here(tmp_path, monkeypatch):
    shutil.unpack_archive(Path(__file__).parents[1] / "released/release-0.1.0.zip", tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def old(tmp_path):
    (file := tmp_path / "old.tsv").write_text("old")
    return file


def write(file):
    with atomic_output(file) as stream:
        stream.write(b"new")


def mode(file):
    return stat.S_IMODE(file.stat().st_mode)


def start(*arguments, stdout):
    """With the buffering of a user's shell, under which a write can fail as late as the exit."""
    env = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    command = [sys.executable, "-m", "distbli", *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=env)


@pytest.mark.parametrize("permissions", [0o600, 0o640, 0o666])
def test_a_file_keeps_its_permissions_and_is_never_more_readable(old, permissions):
    old.chmod(permissions)
    os.utime(old, (0, 0))
    with atomic_output(old) as stream:
        stream.write(b"new")
        (partial,) = old.parent.glob(".*")
        assert mode(partial) & ~permissions == 0
    assert (old.read_text(), mode(old)) == ("new", permissions)
    assert old.stat().st_mtime > 0


def test_a_new_file_has_the_usual_permissions(old):
    write(new := old.with_name("new.tsv"))
    assert mode(new) == mode(old)


@pytest.mark.parametrize("allowed", [True, False])
def test_the_owner_is_kept_or_else_no_other_group_gains_access(old, monkeypatch, allowed):
    if os.geteuid():
        pytest.skip("only root can give a file away")

    def refuse(*_):
        raise PermissionError

    os.chown(old, 1234, 5678)
    old.chmod(0o660)
    if not allowed:
        monkeypatch.setattr(os, "chown", refuse)
    write(old)
    expected = (1234, 5678, 0o660) if allowed else (0, os.getegid(), 0o600)
    assert (old.stat().st_uid, old.stat().st_gid, mode(old)) == expected


def test_a_read_only_file_is_refused(old):
    old.chmod(0o444)
    with pytest.raises(StoreError, match=r"old\.tsv: cannot be written: it is read-only"):
        write(old)
    assert [file.read_text() for file in old.parent.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["old.tsv", "missing"])
def test_a_link_is_followed_and_its_own_name_chooses_the_compression(old, name):
    (link := old.with_name("link.gz")).symlink_to(name)
    write(link)
    assert link.is_symlink()
    assert gzip.decompress(old.with_name(name).read_bytes()) == b"new"


def test_a_backup_by_hard_link_keeps_the_old_content(old):
    (backup := old.with_name("backup.tsv")).hardlink_to(old)
    before = old.read_bytes()
    write(old)
    assert (old.read_bytes(), backup.read_bytes()) == (b"new", before)


@pytest.mark.parametrize("name", ["pipe", "pipe.tsv.gz"])
def test_a_named_pipe_is_written_into(run_here, without_ray, name):
    os.mkfifo(name)
    with os.fdopen(os.open(name, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        without_ray(*EXPORT, "--to", name)
        data = reader.read()
    assert ROW in (gzip.decompress(data) if name.endswith(".gz") else data).decode()
    assert Path(name).is_fifo()


def test_a_device_is_written_into(run_here, without_ray):
    # Copies, so that a fault cannot replace the machine's own.
    try:
        for name in ("null", "full"):
            os.mknod(name, stat.S_IFCHR | 0o666, Path("/dev", name).stat().st_rdev)
            Path(name).open("wb").close()
    except PermissionError:
        pytest.skip("devices cannot be made here")
    assert "null: 1 row" in without_ray(*EXPORT, "--to", "null").stderr
    done = without_ray(*EXPORT, "--to", "full", check=False)
    assert done.returncode == 2
    assert done.stderr.endswith("full: cannot be written: No space left on device\n")
    assert Path("null").is_char_device()


def test_standard_output_by_name_adds_to_the_file_behind_it(run_here, old):
    with old.open("a") as file:
        assert start(*EXPORT, "--to", "/dev/stdout", stdout=file).returncode == 0
    assert old.read_text().startswith("oldsrc\ttgt")
    assert ROW in old.read_text()


@pytest.mark.parametrize(
    "line",
    [
        "export out --config supervised",
        "translate out aa-bb pa --config supervised",
        "compare out",
        "compare out --format markdown",
        "report out",
        "run data.text=text data.gold=gold pairs=[xx-yy] out=out method=lsa --dry-run",
        "run --show-config",
        "--help",
    ],
)
def test_a_full_disk_is_one_line(run_here, line):
    with Path("/dev/full").open("w") as full:
        done = start(*line.split(), stdout=full)
    message = "distbli: error: the output cannot be written: No space left on device\n"
    assert (done.returncode, done.stderr) == (2, message)


def test_a_full_disk_under_the_summary_of_a_run_is_one_line(run_here, without_ray):
    run = "run", "data.vectors=vectors", "pairs=[aa-bb]", "out=new"
    without_ray(*run)
    with Path("/dev/full").open("w") as full:
        done = start(*run, stdout=full)
    assert done.returncode == 2
    assert done.stderr.splitlines()[1:] == [
        "distbli: error: the output cannot be written: No space left on device"
    ]


@pytest.mark.parametrize("to", ["-", "/dev/stdout"])
def test_a_reader_that_stops_early_is_no_error(run_here, to):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        done = start(*EXPORT, "--to", to, stdout=pipe)
    assert (done.returncode, done.stderr) == (0, "")
