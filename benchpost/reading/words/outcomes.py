"""Recognise a column that tells how a run ended, such as `failed`, `success` or `exit_code`."""

from benchpost.reading.words.metric import words_of

_FAILURES = set(
    """fail fails failed failure failures errored timeout timeouts timedout timed dropped rejected
    aborted crashed crashes exception exceptions oom ko 4xx 5xx non2xx incorrect invalid""".split()
)
# Beside a model's score, these are as often its mistakes and its right answers.
_ERRORS = {"error", "errors", "err", "errs"}
_SUCCESSES = set(
    """completed finished ok success successes successful succeeded valid correct correctness passed
    verified expected availability 2xx""".split()
)
_BAD_ENDS = _FAILURES | _ERRORS | set("unavailable exceeded exhausted refused internal".split())
_CODES = [{"status"}, {"statuscode"}, {"code"}, {"outcome"}, {"reason"}]
_EXITS = [{"exit"}, {"exitcode"}, {"exitval"}, {"returncode"}, {"return", "code"}, {"rc"}]
_SHARES = {"rate", "ratio", "share", "fraction", "availability"}
_OTHER_THINGS = set(
    """std standard squared absolute abs relative rel max margin bar bars tolerance threshold limit
    allowed time latency duration at s ms us ns sec seconds tokens bytes cache""".split()
)
_TRIALS = set("requests request reqs prompts queries calls jobs samples sent attempted".split())
_TRIALS |= {"sample", "query", "call", "operations", "transactions"}
_COUNTS = {"n", "num", "number", "of", "total", "count"}


def outcome_of(name: str, timed: bool) -> str | None:
    """Return what a column counts: `failures`, `successes`, or a `status` or `exit` code."""
    words = set(words_of(name))
    if words & _OTHER_THINGS:
        return None
    if words & _FAILURES or {"non", "2xx"} <= words or (timed and words & _ERRORS):
        return "failures"
    if any(code <= words for code in _EXITS):
        return "exit"
    if any(code <= words for code in _CODES):
        return "status"
    return "successes" if timed and words & _SUCCESSES else None


def ends_badly(status: str) -> bool:
    """Tell a status such as `KO`, `DEADLINE_EXCEEDED` or `timeout` from a good one."""
    words = set(words_of(status))
    return bool(words & _BAD_ENDS) and "no" not in words


def is_share(name: str) -> bool:
    return is_percent(name) or bool(_SHARES & set(words_of(name)))


def is_percent(name: str) -> bool:
    return "%" in name or bool({"pct", "percent", "percentage"} & set(words_of(name)))


def counts_attempts(name: str) -> bool:
    words = set(words_of(name))
    return words <= _TRIALS | _COUNTS and bool(words & (_TRIALS | {"total"}))
