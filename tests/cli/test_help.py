import re

import pytest

from benchpost.cli.program import benchpost as program
from tests.support import run

JOBS = "compare rank ablate gate measure history audit plan learn show".split()


def sections(command):
    """Return the flags that are listed under each heading of a command's help."""
    parts = re.split(r"^(\w.*):\n", run(command, "--help").out, flags=re.MULTILINE)
    return {
        heading: re.findall(r"^  (?:-h, )?(--[\w-]+)", body, re.MULTILINE)
        for heading, body in zip(parts[1::2], parts[2::2], strict=True)
    }


@pytest.mark.parametrize("command", JOBS)
def test_a_handful_of_flags_come_first_and_every_flag_is_listed_once(command):
    found = sections(command)
    assert next(iter(found)) == "Most used"
    assert 3 <= len(found["Most used"]) <= 7
    assert all(1 <= len(flags) <= 14 for flags in found.values())
    flags = [p.opts[0] for p in program.commands[command].params if p.opts[0].startswith("--")]
    assert sorted(flag for listed in found.values() for flag in listed) == sorted(
        [*flags, "--help"]
    )


def test_the_gate_leads_with_the_flag_that_it_requires():
    assert sections("gate")["Most used"][0] == "--margin"


def test_commands_are_listed_by_job_with_their_whole_questions():
    listed = run("--help").out.partition("Commands:\n")[2]
    assert re.findall(r"^  (\w+)", listed, re.MULTILINE) == JOBS
    for name, command in program.commands.items():
        assert f"{name} {command.help.splitlines()[0]}" in " ".join(listed.split())
