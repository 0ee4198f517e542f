"""What every result is built on. A field's name is its key in the JSON."""

from dataclasses import dataclass, field
from typing import ClassVar, dataclass_transform

from benchpost.caveats import Caveat
from benchpost.measuring.pair import Pair
from benchpost.reading.readings import as_flags
from benchpost.reading.scores import Scores


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Record:
    """Each subclass is a frozen dataclass."""

    def __init_subclass__(cls, kw_only: bool = False) -> None:
        dataclass(frozen=True, kw_only=kw_only)(cls)


class MetricName(Record):
    name: str
    unit: str | None
    quantity: str | None


class StatedReading(Record):
    """A `Reading` whose `rivals` are flags. `doubt` is its message, if it has any rival."""

    subject: str
    value: str
    strength: str
    rivals: list[str]
    doubt: str | None


class Findings(Record):
    """The answer to one `kind` of question. Only `show` leaves `better` open.

    `allowed` holds the codes of the caveats that the user has checked.
    """

    kind: ClassVar[str]
    better: str | None
    scale: str
    metric: MetricName
    columns: dict[str, list[str]]
    readings: list[StatedReading]
    caveats: list[Caveat]
    allowed: list[str] = field(default_factory=list, kw_only=True)


class PairFindings(Findings):
    baseline: str
    candidate: str


def describe_scores(
    scores: Scores, better: str | None, scale: str, caveats: list[Caveat]
) -> Findings:
    metric = MetricName(scores._metric.name, scores._metric.unit, scores._metric.quantity)
    columns = {role: list(names) for role, names in scores.columns.items()}
    readings = [
        StatedReading(one.subject, one.value, one.strength, [*map(as_flags, rivals)], doubt)
        for one in scores._readings
        for rivals in [one.rivals and (one.advice or one.rivals)]
        for doubt in [one.message if one.rivals else None]
    ]
    return Findings(better, scale, metric, columns, readings, caveats, allowed=[*scores._allowed])


def describe_pair(pair: Pair, caveats: list[Caveat]) -> PairFindings:
    shared = describe_scores(pair.scores, pair.better, pair.gap_scale, caveats)
    return PairFindings(**vars(shared), baseline=pair.baseline, candidate=pair.candidate)
