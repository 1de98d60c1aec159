import subprocess
import sys

import pytest

SCRIPT = """
import errno, sys
from tokenmizer_lsp.cli import main
def fail(_): raise OSError(errno.EINVAL, "Invalid argument", *sys.argv[1:])
main._run, sys.platform = fail, "win32"
main.main()
"""


@pytest.mark.parametrize("file", [[], ["a?b"]])
def test_windows_way_of_reporting_a_closed_pipe_ends_quietly_unlike_a_bad_name(file):
    done = subprocess.run([sys.executable, "-c", SCRIPT, *file], capture_output=True)
    assert (bool(done.returncode), bool(done.stderr)) == (bool(file), bool(file))
