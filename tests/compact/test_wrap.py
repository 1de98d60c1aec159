import os
import shlex
import signal
import subprocess
import sys

import pytest

from tests.support.server import PROGRAM, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs sh and /proc")
NUMBERS = "".join(f"{at}\n" for at in range(1, 3_001)).encode()
WRAP = shlex.join([*PROGRAM, "wrap"])


def wrap(folder, script, *options):
    command = [*PROGRAM, "wrap", *options, "--", "sh", "-c", script]
    return subprocess.run(command, cwd=folder, capture_output=True, timeout=60)


def test_the_status_and_stderr_survive(tmp_path):
    done = wrap(tmp_path, "seq 3000; echo 'ImportError: rates' >&2; exit 2", "--debug")
    assert done.returncode == 2
    assert done.stdout.startswith(b"exit 2\n1\n")
    assert len(done.stdout) < 400
    assert b"ImportError: rates\n" in done.stderr
    assert b"rule generic/fallback" in done.stderr


def test_short_output_is_exact_and_a_failure_is_still_said(tmp_path):
    done = wrap(tmp_path, r"printf 'all passed \351\r\n'; exit 3")
    assert (done.returncode, done.stdout, done.stderr) == (3, b"all passed \xe9\r\n", b"exit 3\n")


def test_it_dies_of_the_signal_that_killed_the_command(tmp_path):
    done = wrap(tmp_path, "seq 3000; kill -KILL $$")
    assert done.returncode == -signal.SIGKILL
    assert done.stdout.startswith(b"exit 137 (SIGKILL)\n")


def test_a_signal_reaches_the_command(tmp_path):
    script = "trap 'echo tidied; exit 7' TERM; : > ready; while :; do sleep 0.05; done; make"
    command = [*PROGRAM, "wrap", "--", "sh", "-c", script]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        eventually((tmp_path / "ready").exists)
        process.terminate()
        assert (process.communicate(timeout=60)[0], process.returncode) == (b"tidied\n", 7)


@pytest.mark.parametrize(
    "line",
    [
        "{} -- seq 3000 > out",
        "{} -- seq 3000 2>&1 | tee out",
        'text=$({} -- seq 3000); echo "$text" > out',
        "{{ {} -- seq 3000; true; }} | tee out",
    ],
)
def test_bytes_meant_for_a_program_are_unchanged(tmp_path, line):
    subprocess.run(line.format(WRAP), shell=True, cwd=tmp_path, capture_output=True, check=True)
    assert (tmp_path / "out").read_bytes() == NUMBERS


def test_a_hosts_shell_gets_it_compacted_and_so_does_a_file_on_request(tmp_path):
    line = f"{WRAP} -- seq 3000; {WRAP} --always -- seq 3000 > out"
    shown = subprocess.check_output(line, shell=True, cwd=tmp_path)
    assert b"lines omitted" in shown
    assert (tmp_path / "out").read_bytes() == shown


def test_reads_and_binary_data_pass_through(tmp_path):
    (tmp_path / "numbers").write_bytes(NUMBERS)
    assert wrap(tmp_path, "cat numbers").stdout == NUMBERS
    assert wrap(tmp_path, "dd if=/dev/zero bs=1000 count=900").stdout == bytes(900_000)


def test_a_process_left_in_the_background_is_not_waited_for(tmp_path):
    done = wrap(tmp_path, "sleep 90 & echo $!")
    os.kill(int(done.stdout), signal.SIGKILL)
    assert done.returncode == 0


def test_a_missing_program_gives_the_shells_status(tmp_path):
    done = subprocess.run([*PROGRAM, "wrap", "--", "no-such-tool"], capture_output=True)
    assert (done.returncode, b"no-such-tool" in done.stderr) == (127, True)


def test_a_signal_that_is_ignored_stays_ignored_for_the_command(tmp_path):
    command = [
        "nohup",
        *PROGRAM,
        "wrap",
        "--always",
        "--",
        "sh",
        "-c",
        "kill -HUP $$; echo alive; true",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60, check=False)
    assert (done.returncode, done.stdout) == (0, b"alive\n")
