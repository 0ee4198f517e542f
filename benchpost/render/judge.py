"""What reports say about a judge."""

from benchpost.basics.wording import count_of
from benchpost.questions.judge import Judge
from benchpost.questions.result import Findings
from benchpost.render.phrases import Voice


def judge_facts(data: Findings, judge: Judge | None) -> list[tuple[str, str]]:
    if judge is None:
        return []
    voice = Voice.of(data)
    alone, own, bias = (
        "{} ({})".format(*voice.cells(one))
        for one in (judge.labels_alone, judge.judge_gap, judge.bias)
    )
    labelled = f"{judge.labelled:,} of {count_of(judge.items, 'item')}"
    agreement = "" if judge.correlation is None else f"; correlation {judge.correlation:.2f}"
    return [
        ("People", f"the gap is theirs; their labels on {labelled} alone give {alone}"),
        ("Judge", f"alone it gives {own}; its bias here is {bias}"),
        ("Its worth", worth(judge) + agreement),
    ]


def worth(judge: Judge) -> str:
    if judge.worth < 1:
        return "less than one more label"
    return f"about {count_of(round(float(f'{judge.worth:.2g}')), 'more label')}"


def more_labels(judge: Judge, fresh: bool = False) -> str:
    """Say what would settle an open question. Adding to a fixed sample needs a `fresh` one."""
    if judge.more_labels is None:
        return f"Labels on all {judge.items:,} items would probably not settle it, so add items."
    total = judge.labelled + judge.more_labels
    text = (
        f"If the gap stays as it is, about {count_of(judge.more_labels, 'more label')} "
        f"({total:,} in all) would settle it."
    )
    return text + " To add them and look again, use --sequential from the first look." * fresh
