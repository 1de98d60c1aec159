"""`hook ASSISTANT`. It always exits 0, since hosts take other statuses for orders to stop.

The arguments are read by hand, because importing argparse would cost every call its time.
"""

from __future__ import annotations

import gc
import json
import os
import sys
import time
from contextlib import suppress

from tokenmizer_lsp.assistants.catalog import HOOKED
from tokenmizer_lsp.hooks.answer import HookRun
from tokenmizer_lsp.hooks.protocol import MAX_INPUT_BYTES

_DEADLINE_S = 1.0
_ENDING_S = 0.07
_USAGE = f"""usage: tokenmizer-lsp hook ASSISTANT [--deadline SECONDS] [--defer] [--remind]

Answer an assistant's hook: one JSON object on standard input, and one or none on standard output.
`tokenmizer-lsp install ASSISTANT` sets it up.

  ASSISTANT           {", ".join(HOOKED)}
  --deadline SECONDS  answer with what there is after this long (default: {_DEADLINE_S:g})
  --defer             at a session's start, leave the block for the hook of its next prompt
  --remind            around a tool call, give reminders, and leave its output as it is
  --compact-output    with --remind, compact a command's output all the same
  --no-reminders      tells `setup` not to add the hooks that remind"""
_FLAGS = ("--defer", "--remind", "--compact-output", "--no-reminders")


def main(argv: list[str]) -> int:
    if "-h" in argv or "--help" in argv:
        print(_USAGE)
        return 0
    try:
        assistant, deadline_s = _arguments(argv)
    except (ValueError, IndexError):
        print(f"tokenmizer-lsp hook: wrong arguments: {argv}\n{_USAGE}", file=sys.stderr)
        return 0
    gc.disable()
    try:
        deadline = time.monotonic() - _age_s() + deadline_s - _ENDING_S
        if reply := HookRun(assistant, deadline, argv).answer(_read_input):
            print(json.dumps(reply), flush=True)
    finally:
        # An import that is still running is dropped. Its transaction rolls back.
        os._exit(0)


def _arguments(argv: list[str]) -> tuple[str, float]:
    words, deadline_s = [word for word in argv if word not in _FLAGS], _DEADLINE_S
    if "--deadline" in words:
        at = words.index("--deadline")
        deadline_s = float(words[at + 1])
        del words[at : at + 2]
    (assistant,) = words
    if assistant not in HOOKED or not 0 < deadline_s <= 3600:
        raise ValueError
    return assistant, deadline_s


def _read_input() -> bytes:
    data = bytearray()
    while len(data) <= MAX_INPUT_BYTES and (chunk := os.read(0, 1 << 20)):
        data += chunk
        # A host may keep the pipe open once it has written its object.
        if chunk.rstrip().endswith(b"}"):
            with suppress(ValueError, RecursionError):
                json.loads(data)
                break
    return bytes(data)


def _age_s() -> float:
    """How long this process has existed. Its processor time is the least that can be."""
    if sys.platform == "linux":
        with suppress(OSError, ValueError, IndexError), open("/proc/self/stat", "rb") as file:
            started = int(file.read().rpartition(b")")[2].split()[19]) / os.sysconf("SC_CLK_TCK")
            age_s = time.clock_gettime(time.CLOCK_BOOTTIME) - started
            # A shell that was slow to start, and then became this process, is not our delay.
            if 0 <= age_s < _DEADLINE_S / 2:
                return age_s
    return time.process_time()
