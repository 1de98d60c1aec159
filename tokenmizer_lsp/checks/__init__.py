"""Which commands verify something, and when one of them vouches for another.

A Check's `targets` are root-relative files, folders or test ids; none means the tool's default in
`cwd`. Each of its `filters` is `KIND=VALUE`, with the kinds in `table`.
"""

from tokenmizer_lsp.checks.coverage import covers, narrowed
from tokenmizer_lsp.checks.recognition import Locate, check_of, checks_in, may_check, within

__all__ = ["Locate", "check_of", "checks_in", "covers", "may_check", "narrowed", "within"]
