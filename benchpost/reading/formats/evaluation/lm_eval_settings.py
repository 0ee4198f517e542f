"""The settings in lm-evaluation-harness's results that change what a score means."""

import json
from typing import Any

from benchpost.reading.formats.evaluation.common import Settings, is_number, section
from benchpost.reading.formats.evaluation.settings import as_text, only, prefixed, text_of

Results = dict[str, Any]

# Only known arguments are shown, since others hold paths, batch sizes and access keys.
_PRECISION = """dtype quantization load_in_8bit load_in_4bit bnb_4bit_quant_type
    bnb_4bit_compute_dtype gptqmodel""".split()
_INFERENCE = """softmax_dtype mixed_precision_dtype kv_cache_dtype max_length max_model_len
    max_gen_toks truncation truncation_side add_bos_token prefix_token_id enable_thinking
    think_end_token chat_template_args temperature top_p reasoning_effort""".split()
_WEIGHTS = "peft delta lora_local_path autogptq quantized gguf_file subfolder".split()
_OFF = "load_in_8bit load_in_4bit gptqmodel autogptq quantized truncation".split()
_USUAL = {"revision": "main", "dtype": "auto", "kv_cache_dtype": "auto"} | dict.fromkeys(
    _OFF, False
)

_TASK = """dataset_name test_split process_docs description doc_to_text doc_to_choice doc_to_target
    doc_to_image doc_to_audio use_prompt gen_prefix target_delimiter output_type process_results
    repeats""".split()
_SHOTS = "fewshot_split fewshot_delimiter".split()
_USUAL_TASK = {"target_delimiter": " ", "fewshot_delimiter": "\n\n", "repeats": 1}
_USUAL_GENERATION = {"temperature": 0, "do_sample": False, "max_gen_toks": 256}


def model_name(results: Results) -> str | None:
    found = results.get("model_name") or _model_arguments(results).get("pretrained")
    return str(found) if found else None


def model_build(results: Results) -> dict[str, str]:
    """Return what tells the weights that ran from others of the same name."""
    arguments = _model_arguments(results)
    # A branch moves, and the harness records where it was.
    commit = {"revision": str(section(results, "config").get("model_sha") or "")[:12]}
    found = commit | only(arguments, ["revision", *_PRECISION, *_WEIGHTS])
    return {name: text_of(value) for name, value in found.items() if value}


def model_size(results: Results) -> float | None:
    """The harness writes -1 where it could not count the parameters."""
    count = section(results, "config").get("model_num_parameters")
    return float(count) if isinstance(count, int | float) and count > 0 else None


def task_settings(results: Results, task: str, metric: str | None) -> Settings:
    config, described = section(results, "config"), section(results, "configs", task)
    shots = section(results, "n-shot").get(task, described.get("num_fewshot"))
    shots = config.get("num_fewshot") if shots is None else shots
    found = {"few_shot": shots, "task_version": section(results, "versions").get(task)}
    if "chat_template" in results:
        # Each model has its own template, so only its use is compared.
        found["chat_template"] = "yes" if results["chat_template"] else "no"
    if "system_instruction" in results:
        found["system"] = only(results, ["system_instruction"])
    if "fewshot_as_multiturn" in results and shots != 0:
        found["turns"] = {"fewshot_as_multiturn": results["fewshot_as_multiturn"] or None}
    if "model_args" in config:
        found["model_args"] = _model_settings(results)
    if "description_dict" in config:
        found["descriptions"] = {"description": section(config, "description_dict").get(task)}
    if described:
        found["task"] = _task(described, bool(shots)) | _scoring(described, metric)
    if described or "gen_kwargs" in config:
        found["generation"] = _generation(described, config)
    return as_text(found)


def limit_setting(results: Results, task: str) -> Settings:
    """Return the limit on examples, which matters only where they cannot be paired."""
    config, counts = section(results, "config"), section(results, "n-samples", task)
    if "limit" not in config:
        return {}
    limit, whole = config["limit"], counts.get("original")
    idle = is_number(limit) and isinstance(whole, int) and limit >= whole
    return as_text({"limits": {"limit": None if idle else limit}})


def _arguments(given: Any) -> dict[str, Any]:
    """Read options that were written as an object, or as `a=1,b=True`."""
    if isinstance(given, dict):
        return given
    pairs = (part.strip().partition("=") for part in str(given or "").split(","))
    return {name: _typed(value) for name, equals, value in pairs if equals}


def _typed(text: str) -> Any:
    try:
        found = json.loads(text.lower().replace("none", "null"))
    except ValueError:
        return text
    # A commit such as 1234e56 only looks like a number.
    return found if found is None or (is_number(found) and len(text) < 7) else text


def _unusual(options: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in (None, usual.get(name))}


def _model_arguments(results: Results) -> dict[str, Any]:
    return _unusual(_arguments(section(results, "config").get("model_args")), _USUAL)


def _model_settings(results: Results) -> dict[str, Any]:
    arguments = _model_arguments(results)
    # Which adapter or file was loaded says which model it is. That one was is a setting.
    name = model_name(results)
    loaded = {key: "yes" for key, path in only(arguments, _WEIGHTS).items() if path != name}
    return only(arguments, ["revision", *_PRECISION, *_INFERENCE]) | loaded


def _task(described: dict[str, Any], has_shots: bool) -> dict[str, Any]:
    found = only(_unusual(described, _USUAL_TASK), _TASK + _SHOTS * has_shots)
    # A local copy of a data set is still that data set.
    found["dataset"] = str(described.get("dataset_path") or "").rstrip("/").rpartition("/")[2]
    found["dataset_revision"] = section(described, "dataset_kwargs").get("revision")
    if "test_split" not in found:
        found["test_split"] = described.get("validation_split")
    if has_shots and isinstance(shots := described.get("fewshot_config"), dict):
        found |= prefixed("fewshot", only(shots, ["sampler", "samples", "fewshot_indices"]))
    return found


def _scoring(described: dict[str, Any], metric: str | None) -> dict[str, Any]:
    """Return the options of the chosen metric and its filter, or of all if none was chosen."""
    name, _, answer_filter = (metric or "").partition(",")
    found: dict[str, Any] = {}
    for entry in described.get("metric_list") or []:
        if str(entry["metric"]) == name or not metric:
            known = ("metric", "higher_is_better", "aggregation")
            found |= prefixed(text_of(entry["metric"]), entry, known)
    for entry in described.get("filter_list") or []:
        if isinstance(entry, dict) and (entry["name"] == (answer_filter or "none") or not metric):
            found[f"filter.{entry['name']}"] = entry.get("filter")
    return found


def _generation(described: dict[str, Any], config: dict[str, Any]) -> dict[str, Any]:
    if described.get("output_type", "generate_until") != "generate_until":
        return {}
    # A task's record already holds --gen_kwargs, properly parsed.
    options = _arguments(config.get("gen_kwargs")) | section(described, "generation_kwargs")
    return prefixed("gen_kwargs", _unusual(options, _USUAL_GENERATION))
