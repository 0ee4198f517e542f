"""Exit codes. A failure of benchpost itself must never read as a verdict."""

OK = 0
REGRESSION = 1
BAD_INPUT = 2
UNDECIDED = 3
INTERNAL = 70
INTERRUPTED = 130
