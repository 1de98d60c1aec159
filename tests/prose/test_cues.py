import pytest

from tokenmizer_lsp.prose import cues, questions, value_cues, work_cues
from tokenmizer_lsp.prose.cues import Cue

NAMED = [
    *vars(cues).values(),
    *cues.CONTRASTS,
    *vars(questions).values(),
    *vars(work_cues).values(),
    *vars(value_cues).values(),
]
CUES = [cue for cue in NAMED if isinstance(cue, Cue)] + [cue for _, cue in value_cues.FRAMES]


@pytest.mark.parametrize("cue", CUES, ids=lambda cue: cue.name)
def test_a_cue_finds_its_hit_and_not_its_miss(cue):
    assert cue.search(cue.hit) and not cue.search(cue.miss)
