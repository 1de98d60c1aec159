"""Looking for inputs whose time grows faster than their size."""

import signal
import time
import traceback
from collections import Counter
from contextlib import suppress

from tests.fuzz.mutation import grown

_FIRST_CHARS, _LAST_CHARS = 20_000, 320_000
_NOTICEABLE_S = 0.03
_GIVE_UP_S = 3
_SAMPLE_S = 0.02
# Doubling the size doubles a linear time and quadruples a quadratic one.
_WORST_RATIO = 3.2


class _GaveUp(BaseException):
    pass


def slowness(target, folder, marked):
    """How the time grows and where it goes, or "" if it stays in proportion to the size."""
    chars, times, steep = _FIRST_CHARS, [], 0
    while chars <= _LAST_CHARS:
        seconds, places = _timed(target, folder, grown(marked, chars))
        steep = steep + 1 if times and seconds > _WORST_RATIO * times[-1] else 0
        times.append(seconds)
        if seconds >= _GIVE_UP_S or (steep >= 2 and seconds > 5 * _NOTICEABLE_S):
            # A first run may have paid for imports.
            if len(times) > 1 or _timed(target, folder, grown(marked, chars))[0] >= _GIVE_UP_S:
                shown = " ".join(f"{each:.2f}" for each in times)
                return f"{places.most_common(1)[0][0]}\n  seconds at each doubling: {shown}"
        elif not steep and (seconds < _NOTICEABLE_S or len(times) > 1):
            break
        chars *= 2
    return ""


def _timed(target, folder, given):
    """CPU seconds, and samples of the product's line that was running."""
    places, start = Counter(), time.process_time()

    def sample(number, frame):
        for inner, line in traceback.walk_stack(frame):
            if "tokenmizer_lsp" in inner.f_code.co_filename and inner.f_code.co_name != "<genexpr>":
                places[f"{inner.f_code.co_filename.rpartition('tokenmizer_lsp')[2]}:{line}"] += 1
                break
        else:
            places["outside the product"] += 1
        if time.process_time() - start > _GIVE_UP_S:
            raise _GaveUp

    signal.signal(signal.SIGPROF, sample)
    with suppress(_GaveUp):
        try:
            signal.setitimer(signal.ITIMER_PROF, _SAMPLE_S, _SAMPLE_S)
            target.run(folder, given)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - start, places
