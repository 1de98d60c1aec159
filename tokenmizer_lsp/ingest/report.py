"""What an import tells its caller, who need not load the readers to hear it."""

from collections.abc import Callable
from dataclasses import dataclass, field

Progress = Callable[[int, int], None]
"""Called with the steps done and the steps in all."""


@dataclass
class Report:
    transcripts: int = 0
    events: int = 0
    skipped: int = 0
    problems: list[str] = field(default_factory=list)
