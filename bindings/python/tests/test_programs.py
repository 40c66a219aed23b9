"""The `spvopt` command and the example, run as their users run them."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import spvopt


def test_the_command_gives_what_the_library_gives(program: Path, tint: bytes) -> None:
    for command in ([program], [sys.executable, "-m", "spvopt"]):
        done = subprocess.run([*command, "-O", "-", "-o", "-"], input=tint, capture_output=True)
        assert (done.returncode, done.stdout) == (0, spvopt.optimize(tint))


def test_the_command_fails_with_a_message(program: Path, tmp_path: Path) -> None:
    done = subprocess.run([program, "dis", tmp_path / "no such.spv"], capture_output=True)
    assert done.returncode == 1
    assert b"no such.spv" in done.stderr


def test_bench_starts_the_command_again(program: Path, tmp_path: Path, tint: bytes) -> None:
    module = tmp_path / "tint.spv"
    module.write_bytes(tint)
    options = ["--repeats=1", "--threads=1", "--report=-", f"--against={program}"]
    done = subprocess.run([program, "bench", module, *options], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    contest = json.loads(done.stdout)["against"]
    assert contest["ours"]["program"] == "spvopt"
    assert contest["ours"]["after"] == contest["theirs"]["after"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe and signals")
def test_ctrl_c_ends_the_command(program: Path, tmp_path: Path) -> None:
    pipe = tmp_path / "input.spv"
    os.mkfifo(pipe)
    with (
        subprocess.Popen(
            [program, "-O", pipe, "-o", tmp_path / "output.spv"],
            stderr=subprocess.PIPE,
            # A shell starts what runs in the background with this signal ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as child,
        # Opening returns once the engine has the other end, and it then waits for input.
        pipe.open("wb"),
    ):
        child.send_signal(signal.SIGINT)
        _, complaint = child.communicate(timeout=60)
    assert (child.returncode, complaint) == (-signal.SIGINT, b"")


def test_the_example_runs_on_a_local_cluster(tmp_path: Path, tint: bytes, newer: bytes) -> None:
    source, destination = tmp_path / "my shaders", tmp_path / "out"
    (source / "level").mkdir(parents=True)
    names = [f"level/{number}.spv" for number in range(150)]
    for name in names:
        (source / name).write_bytes(tint)
    (source / "newer.spv").write_bytes(newer)
    (source / "broken.spv").write_bytes(b"")

    example = Path(__file__).parents[1] / "examples/dask_cache.py"
    command = [sys.executable, str(example), str(source), str(destination), "--", "-Os"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (1, "151 optimized, 1 failed\n"), done.stderr
    assert "broken.spv: " in done.stderr
    assert "newer.spv: warning: left unchanged" in done.stderr
    assert {(destination / name).read_bytes() for name in names} == {spvopt.optimize(tint, ["-Os"])}
