"""Notice a `go test` whose output just stops, as when the whole job was killed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from benchpost.caveats import Caveat


@dataclass
class Process:
    """A test binary's output from its header on. `runs` counts each benchmark's results, in order.

    It has `ended` once it says how it went, and is `busy` while a named benchmark has no result.
    """

    package: str | None = None
    runs: Counter[str] = field(default_factory=Counter)
    ended: bool = False
    busy: bool = False


def cut_short(own: Sequence[Process], whole: Sequence[Process], source: str) -> list[Caveat]:
    """`whole` are the processes that ended, in any file.

    People filter PASS and ok out of their files, so the lack of those is not enough.
    """
    last_alone = any(one.ended for one in own) and not own[-1].ended
    cut = own[-1:] if last_alone else [p for p in own if not p.ended and _is_short(p, whole)]
    if not cut:
        return []
    place = f"after {list(cut[0].runs)[-1]}" if cut[0].runs else "before its first result"
    message = (
        f"The output of go test in {source} stops {place}, with no PASS or ok, so the run was cut "
        "short. Run it again, and keep all of its output."
    )
    return [Caveat("tool-failed", message)]


def _is_short(process: Process, whole: Sequence[Process]) -> bool:
    if process.busy or not process.runs:
        return process.busy
    # -count repeats each benchmark before the next begins.
    *earlier, (name, count) = process.runs.items()
    if earlier and count < min(runs for _, runs in earlier):
        return True
    alike = [one.runs for one in whole if one.package == process.package and name in one.runs]
    return bool(alike) and all(
        list(runs)[-1] not in process.runs or (not earlier and count < runs[name]) for runs in alike
    )
