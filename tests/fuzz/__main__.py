"""Fuzz each target with atheris, then look for inputs that take more than linear time.

Runs under a scratch home folder, one target at a time. Linux and macOS only.
"""

import argparse
import hashlib
import logging
import os
import subprocess
import sys
import tempfile
import time
import traceback
from itertools import count
from pathlib import Path
from random import Random

from tests.fuzz.mutation import Grower, Mutator

_MAX_INPUT_BYTES = 100_000


def cpu_seconds():
    """Of this process and of those that it started, such as git."""
    return sum(os.times()[:4])


def fuzz(name, scratch, given):
    """libFuzzer ends the process itself, with an error at the first fault."""
    import atheris

    logging.disable(logging.INFO)
    with atheris.instrument_imports(["tokenmizer_lsp"], exclude=given.plain.split(",")):
        from tests.fuzz.targets import TARGETS

    target, corpus = TARGETS[name], scratch / "corpus"
    corpus.mkdir()
    for number, seed in enumerate(target.seeds()):
        (corpus / str(number)).write_bytes(seed.encode())
    runs, deadline = count(), cpu_seconds() + given.seconds

    def mutate(data, max_size, seed):
        if seed % 4 == 0:
            return atheris.Mutate(data, max_size)
        changed = Mutator(Random(seed), target.words()).changed(data.decode("utf-8", "replace"))
        return changed.encode("utf-8", "replace")[:max_size]

    def run(data):
        done = next(runs)
        # libFuzzer's own limit is in wall time, which says little on a busy machine.
        if cpu_seconds() > deadline:
            print(f"{done:,} inputs, 0 faults", flush=True)
            os._exit(0)
        target.run(scratch / "shop", data.decode("utf-8", "replace"))

    options = {
        "max_len": _MAX_INPUT_BYTES,
        "seed": given.seed,
        "timeout": 120,
        "verbosity": 0,
        "print_funcs": 0,
        "artifact_prefix": given.findings / f"{name}-",
    }
    flags = [f"-{key}={value}" for key, value in options.items()]
    atheris.Setup([sys.argv[0], str(corpus), *flags], run, custom_mutator=mutate)
    atheris.Fuzz()


def grow(name, scratch, given):
    from tests.fuzz.growth import slowness
    from tests.fuzz.kept import KEPT
    from tests.fuzz.targets import TARGETS

    target, random = TARGETS[name], Random(given.seed)
    grower, seeds, kept = Grower(random, target.words()), list(target.seeds()), KEPT.get(name, [])
    places, runs, deadline = set(), 0, cpu_seconds() + given.seconds
    while cpu_seconds() < deadline or runs < len(kept):
        marked = kept[runs] if runs < len(kept) else grower.marked(random.choice(seeds))
        runs += 1
        try:
            fault = slowness(target, scratch / "shop", marked)
            place = fault.partition("\n")[0]
        except Exception as error:
            fault = "".join(traceback.format_exception(error, limit=-2))[:1000]
            place = traceback.format_tb(error.__traceback__, limit=-1)[0]
        if fault and place not in places:
            places.add(place)
            data = marked.encode("utf-8", "replace")
            saved = given.findings / f"{name}-grown-{hashlib.sha256(data).hexdigest()[:10]}"
            saved.write_bytes(data)
            print(f"{saved}: {fault}", flush=True)
    print(f"{runs:,} grown inputs, {len(places)} faults")
    sys.exit(bool(places))


STAGES = {"fuzz": fuzz, "grow": grow}


def each_in_a_process(parser, given):
    from tests.fuzz.targets import TARGETS

    if unknown := set(given.targets) - set(TARGETS):
        parser.error(f"no target {', '.join(unknown)}; there are {', '.join(TARGETS)}")
    given.findings.mkdir(parents=True, exist_ok=True)
    failed = []
    for name in given.targets or TARGETS:
        for stage in [given.only] if given.only else STAGES:
            print(f"== {name}: {stage}, seed {given.seed}", flush=True)
            with tempfile.TemporaryDirectory() as scratch:
                modules = ",".join(TARGETS[name].other_modules())
                options = {**vars(given), "only": stage, "scratch": scratch, "plain": modules}
                flags = [f"--{key}={value}" for key, value in options.items() if key != "targets"]
                clean = {"PATH": os.environ["PATH"], "HOME": scratch, "LANG": "C.UTF-8"}
                command = [sys.executable, "-m", "tests.fuzz", name, *flags]
                if subprocess.run(command, env=clean).returncode:
                    failed.append(f"{name} ({stage})")
    sys.exit(f"Failed: {', '.join(failed)}. The inputs are in {given.findings}" if failed else 0)


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.fuzz", description=__doc__)
    findings = Path(tempfile.gettempdir(), "tokenmizer-fuzz")
    parser.add_argument("targets", nargs="*", help="all, if none is named")
    parser.add_argument("--seconds", type=int, default=60, help="of CPU, for each target and stage")
    parser.add_argument("--only", choices=STAGES)
    parser.add_argument("--seed", type=int, default=int(time.time()))
    parser.add_argument("--findings", type=Path, default=findings, help="where faults are saved")
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--plain", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.scratch:
        (given.scratch / "shop").mkdir()
        STAGES[given.only](given.targets[0], given.scratch, given)
    else:
        each_in_a_process(parser, given)


main()
