"""The settings in an Inspect log that change what a score means."""

from typing import Any

from benchpost.reading.formats.evaluation.common import Settings, section
from benchpost.reading.formats.evaluation.inspect_log import Log
from benchpost.reading.formats.evaluation.inspect_reducers import MEAN, built_in
from benchpost.reading.formats.evaluation.settings import as_text, only, prefixed

# Only known options are shown, since others hold connection counts, seeds and access keys.
_GENERATION = """system_message max_tokens temperature top_p top_k stop_seqs best_of num_choices
    frequency_penalty presence_penalty logit_bias parallel_tool_calls internal_tools max_tool_output
    fallback_models fail_on_refusal verbosity effort reasoning_effort reasoning_mode
    reasoning_tokens reasoning_history response_schema extra_body modalities""".split()
_LIMITS = """message_limit token_limit token_limit_type turn_limit time_limit working_limit
    cost_limit score_on_error""".split()
_PRECISION = "dtype torch_dtype quantization load_in_8bit load_in_4bit".split()
_INFERENCE = "do_sample enable_thinking max_model_len".split()


def model_build(log: Log) -> dict[str, str]:
    """Return what tells the weights that ran from others of the same name."""
    found = only(section(log, "eval", "model_args"), ["revision", *_PRECISION])
    return dict(as_text({"build": found})["build"])


def log_settings(log: Log, scorer: str | None, reducer: str) -> Settings:
    spec, config = log["eval"], section(log, "eval", "config")
    generation = section(spec, "model_generate_config") | section(log, "plan", "config")
    roles = {role: _model(one) for role, one in section(spec, "model_roles").items()}
    return as_text(
        {
            "task_version": spec.get("task_version"),
            "model_args": model_build(log) | only(section(spec, "model_args"), _INFERENCE),
            "generation": only(generation, _GENERATION),
            "limits": only(config, _LIMITS),
            "epochs": {"epochs_reducer": _reducer(log, reducer)},
            "solver": _solver(section(log, "plan").get("steps")),
            "scorer": _scorer(log, scorer, roles),
            "roles": prefixed("model_role", roles, ["grader"]),
        }
    )


def _model(given: Any) -> Any:
    """Name a model, which a log may record with its address and connection settings."""
    if isinstance(given, list):
        return [_model(one) for one in given]
    return given["model"] if isinstance(given, dict) and "model" in given else given


def _reducer(log: Log, reducer: str) -> str | None:
    seen = [sample["epoch"] for sample in log.get("samples") or []]
    epochs = section(log, "eval", "config").get("epochs") or max(seen, default=1)
    # More epochs only make a mean more precise, and Inspect's other reducers need several.
    idle = reducer == MEAN or (epochs == 1 and built_in(reducer))
    return None if idle else f"{reducer} of {epochs}"


def _solver(steps: list[dict[str, Any]] | None) -> dict[str, Any] | None:
    if not steps:
        return None
    names = [str(step["solver"]).rpartition("/")[2] for step in steps]
    found = {"solver": ", ".join(names)}
    for at, (name, step) in enumerate(zip(names, steps, strict=True)):
        # Newer logs add the defaults to `params`, and older ones hold only what was passed.
        passed = section(step, "params_passed" if "params_passed" in step else "params")
        turn = names[: at + 1].count(name)
        options = {key: _model(one) for key, one in passed.items()}
        found |= prefixed(name if turn == 1 else f"{name}_{turn}", options)
    return found


def _scorer(log: Log, scorer: str | None, roles: dict[str, Any]) -> dict[str, Any] | None:
    name = (scorer or "").partition("/")[0]
    planned = {one["name"]: section(one, "options") for one in log["eval"].get("scorers") or []}
    # These follow a log that was scored again, and number a scorer that was used twice.
    entries = section(log, "results").get("scores") or []
    used = {one.get("scorer", one["name"]): one["params"] for one in entries if "params" in one}
    options = used.get(name) or planned.get(name, used.get(name))
    if options is None:
        return None
    grader = _model(options.get("model")) or roles.get(options.get("model_role", "grader"))
    if name.startswith("model_graded") and not grader:
        # Each model then marks its own answers.
        grader = log["eval"]["model"]
    return prefixed("scorer", options, ["model", "model_role"]) | {"grader": grader}
