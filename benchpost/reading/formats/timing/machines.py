"""Name a machine so that like machines get one name, whatever their host name or kernel."""

import re

from benchpost.basics.wording import count_of

# Python's name for one system changed between its versions.
_SYSTEMS = {"macos": "darwin"}
_ARCHITECTURES = {"amd64": "x86_64", "aarch64": "arm64"}


def machine_label(
    cpu: str | None = None,
    cpus: int | None = None,
    system: str | None = None,
    architecture: str | None = None,
) -> str | None:
    """Return a label such as `AMD EPYC 7763, 4 CPUs, linux/x86_64`, or None if nothing is known."""
    model = " ".join(
        re.sub(r"(?i)\((R|TM)\)|\b(CPU|(\d+-Core )?Processor)\b", "", cpu or "").split()
    )
    system, architecture = (system or "").lower(), (architecture or "").lower()
    platform = [_SYSTEMS.get(system, system), _ARCHITECTURES.get(architecture, architecture)]
    parts = [model, count_of(cpus, "CPU") if cpus else "", "/".join(filter(None, platform))]
    return ", ".join(filter(None, parts)) or None
