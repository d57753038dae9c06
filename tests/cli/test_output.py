"""An output file appears whole or not at all."""

import ctypes
import errno
import os
import platform
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest
from support import TIMEOUT_S, command, error_line, fails, frame_of, npy_bytes, random_bits, run

CONTENT = npy_bytes(random_bits(500_000, "u4"))


def act_like_nfs():
    """Has the kernel refuse this process what NFS does: O_TMPFILE, and a rename that does not replace."""
    openat, renameat2 = {"x86_64": (257, 316), "aarch64": (56, 276)}[platform.machine()]
    load, if_equal, if_any_bit, answer = 0x20, 0x15, 0x45, 0x06
    allow, refuse = 0x7FFF0000, 0x50000

    def refuse_flag(call, argument, flag, error):
        return [
            (load, 0, 0, 0),
            (if_equal, 0, 3, call),
            (load, 0, 0, 16 + 8 * argument),
            (if_any_bit, 0, 1, flag),
            (answer, 0, 0, refuse | error),
        ]

    steps = [
        *refuse_flag(openat, 2, os.O_TMPFILE & ~os.O_DIRECTORY, errno.EOPNOTSUPP),
        *refuse_flag(renameat2, 4, 1, errno.EINVAL),
        (answer, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    set_no_new_privileges, set_seccomp, filter_mode = 38, 22, 2
    prctl = ctypes.CDLL(None).prctl
    assert prctl(set_no_new_privileges, 1, 0, 0, 0) == 0
    assert prctl(set_seccomp, filter_mode, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0) == 0


@pytest.fixture(params=[lambda: None, act_like_nfs], ids=["local", "nfs"])
def file_system(request):
    """To be called in the child process."""
    return request.param


def half_way(prepare, *options):
    """A compression to out.bfz that has opened its output, and waits for the last byte of its input."""

    def prepare_child():
        for number in (signal.SIGINT, signal.SIGHUP):  # A test run in the background inherits them ignored.
            signal.signal(number, signal.SIG_DFL)
        prepare()

    process = subprocess.Popen(
        command("compress", "-", "out.bfz", *options),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=prepare_child,
    )
    process.stdin.write(CONTENT[:-1])  # More than a pipe holds, so this returns once values are being read.
    process.stdin.flush()
    return process


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("line", ["compress in.npy old", "decompress in.bfz old"])
def test_replacing_needs_force(sample, file_system, line):
    Path("old").write_bytes(b"old")
    assert "old exists; give --force" in fails(*line.split(), preexec_fn=file_system)
    assert Path("old").read_bytes() == b"old"
    run(*line.split(), "--force", preexec_fn=file_system)
    run(*line.replace("old", "new").split(), preexec_fn=file_system)
    assert files().keys() == {"in.npy", "in.bfz", "old", "new"}
    assert files()["old"] == files()["new"]


def test_output_that_appears_meanwhile_is_kept(file_system):
    process = half_way(file_system)
    assert not Path("out.bfz").exists()
    Path("out.bfz").write_bytes(b"other")
    _, stderr = process.communicate(CONTENT[-1:], TIMEOUT_S)
    assert "--force" in error_line(process.returncode, stderr)
    assert files() == {"out.bfz": b"other"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_leaves_the_old_file_and_nothing_else(file_system, number):
    Path("out.bfz").write_bytes(b"old")
    with half_way(file_system, "--force") as process:
        process.send_signal(number)
        assert process.wait(TIMEOUT_S) == -number
    if number == signal.SIGKILL and file_system is act_like_nfs:
        (partial,) = Path().glob(".bitfold-*.partial")
        partial.unlink()
    assert files() == {"out.bfz": b"old"}


def test_an_ignored_signal_stays_ignored(file_system):
    process = half_way(lambda: (file_system(), signal.signal(signal.SIGHUP, signal.SIG_IGN)))
    process.send_signal(signal.SIGHUP)
    process.communicate(CONTENT[-1:], TIMEOUT_S)
    assert Path("out.bfz").read_bytes() == frame_of(CONTENT)


@pytest.mark.parametrize("line", ["compress in.npy old", "decompress in.bfz old"])
def test_no_room_leaves_the_old_file(sample, file_system, line):
    def with_little_room():
        file_system()
        resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000))

    Path("old").write_bytes(b"old")
    assert "cannot write old" in fails(*line.split(), "--force", preexec_fn=with_little_room)
    assert Path("old").read_bytes() == b"old"
    assert "No space left on device" in fails(*line.replace("old", "/dev/full").split())


@pytest.mark.parametrize(("name", "source"), [("compress", "in.npy"), ("decompress", "in.bfz")])
def test_output_is_never_the_input(sample, name, source):
    os.symlink(source, "soft")
    os.link(source, "hard")
    before = files()
    for output in (source, f"./{source}", "soft", "hard"):
        assert "same file as the input" in fails(name, source, output, "--force")
    with open(source, "rb") as stdin, open(source, "ab") as stdout:
        assert "same file as the input" in fails(name, "-", source, "--force", stdin=stdin)
        assert "same file as the input" in fails(name, source, "-", stdout=stdout)
    assert files() == before


def test_permissions_follow_the_umask_or_the_old_file(sample, file_system):
    run("compress", "in.npy", "out.bfz", umask=0o027, preexec_fn=file_system)
    assert os.stat("out.bfz").st_mode & 0o777 == 0o640
    os.chmod("out.bfz", 0o600)
    run("compress", "in.npy", "out.bfz", "--force", umask=0o022, preexec_fn=file_system)
    assert os.stat("out.bfz").st_mode & 0o777 == 0o600


def test_links_as_output(sample):
    Path("folder").mkdir()
    Path("folder/target").write_bytes(b"old")
    os.symlink("folder/target", "link")
    os.symlink("nowhere", "dangling")
    for name in ("link", "dangling"):
        assert "--force" in fails("compress", "in.npy", name)
        run("compress", "in.npy", name, "--force")
    assert Path("link").is_symlink()
    assert Path("folder/target").read_bytes() == Path("dangling").read_bytes() == frame_of(sample)


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        (".", "is a directory"),
        ("no/out.bfz", "No such file"),
        ("no/", "No such file"),
        ("in.bfz/x", "Not a dir"),
    ],
)
def test_impossible_outputs(sample, output, cause):
    assert cause in fails("compress", "in.npy", output, "--force")
