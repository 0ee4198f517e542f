"""Word a tool's settings, so that two runs of one experiment get the same text.

None stands for a setting that the file does not record.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

_RECORD_WORDS = set(
    "address branch build commit date dir directory file hash home host hostname id job path pid "
    "port ref rev revision run seed sha timestamp tmpdir url user uuid".split()
)
# Reports are posted in public.
_SECRET = re.compile(r"(?i)passw|secret|credential|token$|(api|access)\W?key")
# A path, a date, or a hash or time stamp.
_RECORD_VALUE = re.compile(r"[/\\]|\d{4}-\d\d-\d\d|\b(?=\d*[a-f])(?=[a-f]*\d)[\da-f]{7,}\b|\d{13}")


def text(value: Any) -> str | None:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return None if value is None else str(value).strip() or None


def joined(values: Iterable[Any]) -> str | None:
    return " ".join(filter(None, map(text, values))) or None


def is_record(name: str, value: str) -> bool:
    """Tell whether something that the user named says where, when or whose a run was, not how."""
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return bool(_RECORD_WORDS & {*words} or _SECRET.search(name) or _RECORD_VALUE.search(value))


def parameters(values: Mapping[str, Any]) -> str | None:
    pairs = ((name, str(value)) for name, value in sorted(values.items()))
    return joined(f"{name}={value}" for name, value in pairs if not is_record(name, value))
