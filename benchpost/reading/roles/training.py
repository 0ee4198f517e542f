"""Find the trained models behind a table's rows, and the budgets that they were trained with."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchpost.basics.arrays import Floats, Ints, group_rows
from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.reading.readings import Reading, as_flags
from benchpost.reading.scores import (
    Runs,
    Scores,
    column_of,
    place,
    places,
    source_name,
    with_reading,
)
from benchpost.reading.words import training as words
from benchpost.reading.words.values import join_labels, to_labels

RUN = "training_run"
MAX_RUNS = 5000
_MOSTLY = 0.9


def with_runs(
    scores: Scores, run: str | None, budgets: Sequence[str] | None, reserved: Sequence[str]
) -> Scores:
    """Return the scores with their training runs, if they show any.

    `run` and `budgets` are None where the user has not named them, and empty where there are none.
    """
    if not {"method", "score"} <= set(scores.frame) or "human" in scores.frame:
        if run or budgets:
            raise InputError(
                f"{source_name(scores)}: training runs and budgets need each model's own scores."
                "\nLeave out --training-run and --at-equal, or --gap and --human."
            )
        return scores
    free = _unpaired(scores, [run or "", *(budgets or ())])
    names = [name for name in free._others if name not in reserved and not _in_role(free, name)]
    # Timings say nothing of training, and methods that share a model were not trained apart.
    silent = free._tool and not any(map(words.is_plain_budget, names))
    guess = not (free._metric.is_multiplicative or silent or _share_a_model(free, names))
    labels = [run] if run else _run_columns(free, names) if guess and run is None else []
    told = [
        str(column_of(free, name).name) if name not in names else name for name in budgets or ()
    ]
    if budgets is None:
        told = _budget_columns(free, names, labels) if guess else []
    if not (told or labels):
        return scores
    found = _identified(free, labels, {name: _values(free, name) for name in told}, bool(budgets))
    several = len(found.methods) > len(scores.methods)
    if not (told or run or several or any(map(words.names_seed, labels))):
        return scores
    return replace(found.scores, _runs=found)


def _in_role(scores: Scores, name: str) -> bool:
    return any(name in found for found in scores.columns.values())


def _unpaired(scores: Scores, told: list[str]) -> Scores:
    """Take back a guess that a model's size, or its name, pairs the rows as an item would."""
    name, reading = "".join(scores.columns.get("item", ())), _reading(scores, "item")
    if not reading or reading.strength == "told" or not name:
        return scores
    if name not in told and words.budget_kind(name) is None and not words.names_model(name):
        return scores
    return replace(
        scores,
        frame=scores.frame.drop(columns="item"),
        columns={role: found for role, found in scores.columns.items() if role != "item"},
        _others=scores._others.assign(**{name: scores.frame["item"]}),
    )


def _reading(scores: Scores, subject: str) -> Reading | None:
    return next((one for one in scores._readings if one.subject == subject), None)


def _codes(scores: Scores, *roles: str) -> list[Ints]:
    frame = scores.frame
    return [
        frame[role].cat.codes.to_numpy().astype(np.int64) + 1 for role in roles if role in frame
    ]


def _count(*codes: Ints) -> int:
    return len(group_rows(codes, len(codes[0]))[1]) if codes else 1


def _labels(scores: Scores, name: str) -> Ints:
    return to_labels(column_of(scores, name)).codes.astype(np.int64) + 1


def _recurs(scores: Scores, codes: Ints) -> bool:
    """Tell whether a method's values of a column were each scored on most of its workloads."""
    method, units = _codes(scores, "method"), _codes(scores, "workload", "item")
    each = _count(*method, *units) / _count(*method)
    return _count(*method, *units, codes) / _count(*method, codes) > max(each / 2, min(each - 1, 1))


def _share_a_model(scores: Scores, names: list[str]) -> bool:
    """Tell whether methods were applied to the same models, as prompts or decoders are."""
    for codes in (_labels(scores, name) for name in names if words.names_model(name)):
        if _count(*_codes(scores, "method"), codes) >= 1.5 * _count(codes):
            return True
    return False


def _run_columns(scores: Scores, names: list[str]) -> list[str]:
    """Return the label that is nested in the method, or else a seed that recurs."""
    method = _codes(scores, "method")
    for name in filter(words.names_model, names):
        codes = _labels(scores, name)
        if codes.min() and _count(*method, codes) == _count(codes) and _recurs(scores, codes):
            labels = [name]
            break
    else:
        labels = []
    # With items, a seed is that of sampling a model's answers.
    if "item" in scores.frame or scores._folds or _count(*_codes(scores, "workload")) < 2:
        return labels
    seeds = filter(words.names_seed, [*scores.columns.get("replicate", ()), *names])
    found = ((name, _labels(scores, name)) for name in seeds)
    return labels + [name for name, codes in found if codes.min() and _recurs(scores, codes)][:1]


def _budget_columns(scores: Scores, names: list[str], labels: list[str]) -> list[str]:
    """Return the columns with a budget's name whose values belong to the runs."""
    method, units = _codes(scores, "method"), _codes(scores, "workload", "item")
    named = [_labels(scores, name) for name in labels if not words.names_seed(name)]
    found = []
    for name in (name for name in names if words.budget_kind(name) is not None):
        codes, plain = _labels(scores, name), words.is_plain_budget(name)
        numbers = np.isfinite(words.budget_values(column_of(scores, name))).any()
        if named:
            codes = _as_in_most_rows(codes, group_rows([*method, *named], len(codes))[0])
        of_workload = units and _count(codes) > 1 and _count(*units, codes) == _count(*units)
        if of_workload or not _recurs(scores, codes) or not numbers:
            continue
        fixed = _count(*method, *named, codes) == _count(*method, *named)
        # Several values are several runs, unless they may be checkpoints or a workload's sizes.
        apart = _count(*method, codes) < _count(*method) * _count(codes)
        several = not (named or words.counts_progress(name)) and (
            plain or (apart and _count(*units) > 1)
        )
        if (fixed and (plain or _count(codes) > 1)) or several:
            found.append(name)
    return sorted(found, key=lambda name: words.budget_kind(name) or 0)


def _as_in_most_rows(codes: Ints, run: Ints) -> Ints:
    """A blank cell or a slip must not hide a run's budget. `_check_budget` names the slip."""
    rows = pd.DataFrame({"run": run, "code": codes})[codes > 0]
    usual = rows.value_counts().reset_index().drop_duplicates("run").set_index("run")["code"]
    filled = usual.reindex(run, fill_value=0).to_numpy()
    return filled if (filled == codes)[codes > 0].sum() >= _MOSTLY * len(rows) else codes


def _values(scores: Scores, name: str) -> Floats:
    values = words.budget_values(column_of(scores, name))
    if np.isnan(values).all():
        raise InputError(
            f"{source_name(scores)}: {quote(name)} holds no positive number, so it is no budget.\n"
            "Give --at-equal a column such as the parameters, tokens or FLOPs of each model."
        )
    # Only a lost suffix puts a bare number a thousand times below all that have one.
    texts = to_labels(column_of(scores, name))
    suffixed = np.r_[texts.categories.str.contains(r"\d\s*[^\W\d_]$"), False][texts.codes]
    bare = ~suffixed & (1000 * values < np.nanmin(values[suffixed], initial=np.inf))
    if suffixed.any() and bare.any():
        at = int(bare.argmax())
        raise InputError(
            f"{place(scores, at)}: {name} is {texts[at]}, where others are written as "
            f"{texts[int(suffixed.argmax())]}.\nAdd its suffix, or write the whole number."
        )
    return values


def _identified(scores: Scores, labels: list[str], budgets: dict[str, Floats], told: bool) -> Runs:
    """Number the runs: a method's rows of one label, or where there is none, of one budget."""
    method, rows = _codes(scores, "method"), len(scores)
    keys = [to_labels(column_of(scores, name)) for name in labels]
    for name, key in zip(labels, keys, strict=True):
        if (blank := key.codes < 0).any():
            raise InputError(
                f"{places(scores, blank)}: {name} is blank.\nName that row's training run."
            )
    named = not all(map(words.names_seed, labels))
    keys += [] if named else [to_labels(column_of(scores, name)) for name in budgets]
    run, member = group_rows([*method, *(key.codes.astype(np.int64) + 1 for key in keys)], rows)
    if len(member) > MAX_RUNS:
        raise InputError(
            f"{source_name(scores)} has {len(member):,} training runs, and the limit is "
            f"{MAX_RUNS:,}.\nKeep some with --where."
        )
    for name, values in budgets.items():
        _check_budget(scores, name, values, run, named)
    methods = np.asarray(scores.frame["method"].array[member], dtype=object)
    shown = np.asarray(join_labels(keys)[member], dtype=object) if keys else methods
    if not named or len(set(shown)) < len(shown):
        alone = pd.Series(methods).duplicated(keep=False).to_numpy() == 0
        shown = np.where(alone | pd.isna(shown), methods, methods + " | " + shown.astype(str))
    table = {
        name: pd.Series(values).groupby(run).first().to_numpy() for name, values in budgets.items()
    }
    columns = {role: tuple(found) for role, found in ((RUN, labels), ("budget", budgets)) if found}
    # Each run of a method counts as a repeat of it, so no two of them pass for duplicates.
    repeat = group_rows([run, *_codes(scores, "replicate")], rows)[0]
    frame = scores.frame.assign(**{RUN: run.astype(float)})
    if len(member) > len(scores.methods):
        frame["replicate"] = pd.Categorical(repeat.astype(str))
    found = replace(scores, frame=frame, columns=scores.columns | columns)
    if "item" not in frame:
        found = with_reading(found, Reading("item", "none", "certain"))
    if named and len(labels) > 1 and len(member) > _count(*method, _labels(scores, labels[0])):
        found = with_reading(found, _seeds_as_runs(*labels))
    budget_table = pd.DataFrame(table, index=range(len(member)))
    return Runs(found, shown, methods, _families(scores, member, methods), budget_table, told)


def _seeds_as_runs(model: str, seed: str) -> Reading:
    claim = f"Took each {seed} of a {model} for a training run of its own, and not for a rescoring."
    confirm, rival = {RUN: seed}, {RUN: model}
    return Reading(RUN, seed, "guessed", claim, "runs-assumed", confirm, (rival,))


def _check_budget(scores: Scores, name: str, values: Floats, run: Ints, named: bool) -> None:
    first = pd.Series(values).groupby(run).transform("first").to_numpy()
    if (differs := np.isfinite(values) & (values != first)).any():
        last = as_flags({"where": f"{name}={values[differs][-1]:g}"})
        raise InputError(
            f"{place(scores, int(differs.argmax()))}: {name} differs from that in other rows of "
            f"the same training run, so it is no budget of the run.\nIf the rows are checkpoints, "
            f"keep one, as with {last}. If not, name the runs with --training-run."
        )
    if not named and not _recurs(scores, _labels(scores, name)):
        raise InputError(
            f"{source_name(scores)}: {name} changes from workload to workload, so it is no budget "
            "of a trained model.\nTo see how the gap depends on it, pass it to --smooth."
        )


def _families(scores: Scores, member: Ints, methods: np.ndarray) -> np.ndarray:
    """Return each run's family, if a column names them, or else its method."""
    for name in filter(words.names_family, scores._others):
        codes = _labels(scores, name)
        if _count(*_codes(scores, "method"), codes) == len(scores.methods):
            found = np.asarray(to_labels(column_of(scores, name))[member], dtype=object)
            return np.where(pd.isna(found), methods, found)
    return methods
