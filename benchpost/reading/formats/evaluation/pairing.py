"""Give each question one item label in every file, whatever id the file gave it."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from benchpost.basics.errors import InputError
from benchpost.basics.wording import count_of, listing
from benchpost.caveats import Caveat
from benchpost.reading.formats.evaluation.common import Fingerprint, Tables

BY_ID = "id"
_BY_ID = f"If equal ids are the same questions, pass --item {BY_ID}."

Keys = dict[str, Hashable]
"""What identifies the question under each id. None is not recorded."""


@dataclass
class _Known:
    """A task's questions so far: each label's first record, and the labels of each key."""

    questions: dict[str, Fingerprint] = field(default_factory=dict)
    labels: dict[Hashable, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    def add(self, label: str, key: Hashable, question: Fingerprint) -> None:
        self.questions.setdefault(label, question)
        if key is not None:
            self.labels[key][label] = None


def paired(tables: Tables, item: Any, caveats: list[Caveat]) -> Tables:
    """`item` is the user's choice of column, if any."""
    if item in (BY_ID, [BY_ID], (BY_ID,)):
        return tables | {
            at: replace(one, frame=one.frame.assign(**{BY_ID: one.frame["item"]}))
            for at, one in tables.items()
            if one.questions
        }
    tasks: dict[str, Tables] = defaultdict(dict)
    for at, table in tables.items():
        if table.questions:
            tasks[table.frame["workload"].iloc[0] if "workload" in table.frame else ""][at] = table
    notes: dict[str, dict[str, int]] = defaultdict(dict)
    for logs in tasks.values():
        tables = tables | (_relabelled(logs, notes) if len(logs) > 1 else {})
    if item is None and any(notes["items-differ"].values()) and _share_nothing(tables):
        raise InputError(
            f"{listing([one.source for one in tables.values()], 3)} use the same ids, but have no "
            f"question in common.\nRun the methods on the same questions. {_BY_ID}"
        )
    caveats += [Caveat(code, _message(n, code)) for code, n in notes.items() if any(n.values())]
    return tables


def _message(counts: dict[str, int], code: str) -> str:
    sources = listing([source for source, found in counts.items() if found], 3)
    samples = f"{count_of(sum(counts.values()), 'sample')} of {sources}"
    return {
        "items-renumbered": f"Paired {samples} by input, since the files number them differently.",
        "items-differ": (
            f"Did not pair {samples}, since another file has other questions under those ids. "
            + _BY_ID
        ),
        "items-ambiguous": (
            f"Could not confirm the pairing of {samples}: the order is shuffled, and the recorded "
            "inputs do not tell them apart. Give the samples ids of their own, and run again."
        ),
    }[code]


def _share_nothing(tables: Tables) -> bool:
    """Tell whether the user gave several sides, and no item is on two of them."""
    sides: dict[Hashable, set[tuple[str, ...]]] = defaultdict(set)
    for table in tables.values():
        items = table.frame.filter(["workload", "item"]).itertuples(index=False, name=None)
        sides[table.label or table.argument].update(items)
    return len(sides) > 1 and max(Counter(i for s in sides.values() for i in s).values()) == 1


def _relabelled(logs: Tables, notes: dict[str, dict[str, int]]) -> Tables:
    keys, known, found = _keys(logs), _Known(), {}
    shuffled = any(log.shuffled for log in logs.values())
    # A log that lacks some inputs can only be matched against one that has them.
    for at in sorted(logs, key=lambda at: None in keys[at].values()):
        log = logs[at]
        labels, doubtful = _match(keys[at], log.questions, known, shuffled)
        notes["items-renumbered"][log.source] = sum(id_ != one for id_, one in labels.items())
        notes["items-ambiguous"][log.source] = doubtful
        strangers = [id_ for id_ in keys[at] if id_ not in labels and id_ in known.questions]
        notes["items-differ"][log.source] = len(strangers)
        labels |= {id_: _unused(id_, known) for id_ in strangers}
        for id_, key in keys[at].items():
            known.add(labels.setdefault(id_, id_), key, log.questions[id_])
        found[at] = replace(log, frame=log.frame.assign(item=log.frame["item"].map(labels)))
    return found


def _unused(id_: str, known: _Known) -> str:
    labels = (f"{id_} (another question{'' if at == 1 else f', {at}'})" for at in count(1))
    return next(label for label in labels if label not in known.questions)


def _keys(logs: Tables) -> dict[int, Keys]:
    """A question is its text and choices. Where those recur, the rest of its record counts too."""
    asked = [list(log.questions.values()) for log in logs.values()]
    # Older archives leave the choices out of their summaries.
    choices = all(any(one.choices for one in questions) for questions in asked)

    def short(one: Fingerprint) -> Hashable:
        return one.text, one.choices if choices else None

    recurring = {key for some in asked for key, n in Counter(map(short, some)).items() if n > 1}

    def key(one: Fingerprint) -> Hashable:
        if one.text is None or short(one) not in recurring:
            return one.text and short(one)
        # Shuffling the choices changes the target's letter.
        return short(one), one.context, None if choices and one.choices else one.target

    return {at: {id_: key(one) for id_, one in log.questions.items()} for at, log in logs.items()}


def _match(
    keys: Keys, questions: Mapping[str, Fingerprint], known: _Known, shuffled: bool
) -> tuple[dict[str, str], int]:
    """Return the known label of each id that has one, and how many of those are guesses."""
    shared = [id_ for id_ in keys if id_ in known.questions]
    seen = {id_: key for id_, key in keys.items() if key in known.labels}
    blind = [id_ for id_ in shared if keys[id_] is None or known.questions[id_].text is None]
    if not seen:
        pairs = [(questions[id_].target, known.questions[id_].target) for id_ in shared]
        agree = _same_targets(pairs)
        if len(blind) == len(shared):
            return {id_: id_ for id_ in shared}, len(shared) * shuffled
        # Every input differs. Either the prompt was rewritten, or these are other questions.
        return {id_: id_ for id_ in shared if agree or (agree is None and not shuffled)}, 0

    labels = {id_: id_ for id_, key in seen.items() if id_ in known.labels[key]}
    times = Counter(seen.values())
    moved = [id_ for id_ in seen if id_ not in labels and times[seen[id_]] == 1]
    # One input under two ids may be a general instruction, such as "Solve the task".
    if len(moved) < 2 and {*shared} <= {*labels, *blind}:
        return {id_: id_ for id_ in shared}, shuffled * sum(n for n in times.values() if n > 1)
    taken = set(labels)
    spare = {key: [one for one in known.labels[key] if one not in taken][::-1] for key in times}
    for id_, key in seen.items():
        if id_ not in labels and spare[key] and (label := spare[key].pop()) not in taken:
            labels[id_] = label
            taken.add(label)
    # A sample that never ran has no input, and stands for any question that is left.
    unrun = [id_ for id_, key in keys.items() if key is None]
    labels |= {id_: id_ for id_ in blind if id_ not in labels and id_ not in taken}
    taken = set(labels.values())
    left = (label for label in known.questions if label not in taken)
    labels |= zip([id_ for id_ in unrun if id_ not in labels], left, strict=False)
    return labels, sum(n for key, n in times.items() if max(n, len(known.labels[key])) > 1)


def _same_targets(pairs: list[tuple[str | None, str | None]]) -> bool | None:
    """Tell whether two lists of targets agree far beyond chance. None is no evidence."""
    pairs = [pair for pair in pairs if all(pair)]
    ours, theirs = (Counter(pair[side] for pair in pairs) for side in (0, 1))
    by_chance = sum(n * (1 - theirs[target] / len(pairs)) for target, n in ours.items())
    return sum(a != b for a, b in pairs) <= by_chance / 10 if by_chance else None
