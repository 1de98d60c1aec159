"""A short, seeded run of each target that needs no atheris, and every input that once broke one."""

from random import Random

import pytest

from tests.fuzz.kept import KEPT
from tests.fuzz.mutation import Mutator, grown
from tests.fuzz.targets import TARGETS

RUNS = {"pipeline": 10, "transcript": 100, "layers": 50}


@pytest.mark.parametrize("name", TARGETS)
def test_changed_inputs_break_no_promise(name, tmp_path):
    target, random = TARGETS[name], Random(name)
    mutator, seeds = Mutator(random, target.words()), list(target.seeds())
    for _ in range(RUNS.get(name, 200)):
        given = mutator.changed(random.choice(seeds))
        try:
            target.run(tmp_path, given)
        except Exception as error:
            error.add_note(f"The input: {given!a}")
            raise


@pytest.mark.parametrize(
    ("name", "number"), [(name, number) for name in KEPT for number in range(len(KEPT[name]))]
)
def test_kept_inputs_break_no_promise(name, number, tmp_path):
    TARGETS[name].run(tmp_path, grown(KEPT[name][number], 5_000))
