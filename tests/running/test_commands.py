"""What is measured is the command: all of it, and nothing else."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

import benchpost as bp
from benchpost.running import commands, shell
from benchpost.running.commands import Command, Runner
from tests.support import ROOT, run

PYTHON = f"{shlex.quote(sys.executable)} -S -c"
# Each runs the words after it in a new process group or session.
WRAPS = {
    "plain": "",
    "timeout": "timeout 600",
    "session": f"{PYTHON} 'import subprocess as s, sys; s.run(sys.argv[1:], start_new_session=1)'",
}


@pytest.fixture(autouse=True)
def _in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


@pytest.fixture(params=WRAPS)
def sleeper(request):
    """Yield a line that sleeps with a pipe open, and check at the end that it has been ended."""
    if request.param == "timeout" and not shutil.which("timeout"):
        pytest.skip("timeout is not installed")
    os.mkfifo("alive")
    pipe = os.open("alive", os.O_RDONLY | os.O_NONBLOCK)
    yield f"{WRAPS[request.param]} sleep 60 3> alive"
    assert os.read(pipe, 1) == b""  # with a writer left, this raises
    os.close(pipe)


def once(line, limit=60):
    command = Command("new", line)
    runner = Runner([command], Path.cwd())
    return runner.run(command, runner.here, limit, [])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("./missing | cat", "was not found"),
        ("true | (exit 7) | cat", "exit code 7"),
        ("./missing; true", "was not found"),
        ("false\ntrue", "exit code 1"),
        ("(false | cat; true); true", "exit code 1"),
        ("./missing & wait $!", "was not found"),
        ("./missing &", r"background.*\n.*wait \$!"),
        ("./missing & true", "background"),
        ("yes | head -n 1; echo skipped", r"(?s)SIGPIPE.*\{ yes \|\| true; \} \| head"),
    ],
)
def test_a_failure_in_any_part_is_a_failure(line, message):
    with pytest.raises(bp.InputError, match=message):
        once(line)


def test_a_broken_pipeline_is_not_a_faster_one():
    result = run("measure", "old=sleep 0.01", "new=./missing | cat", "--margin", "5%")
    assert (result.code, result.out) == (2, "")


@pytest.mark.parametrize(
    "line",
    [
        "{ yes || true; } | head -n 1",
        "{ false || true; }; echo y 2>&1",
        "if false; then :; fi; true && echo y",
        "echo 'a & b' \"&\" \\& > /dev/null; echo y",
        "sleep 60 & echo y; kill $!",
        "echo y & wait $!",
    ],
)
def test_a_line_may_say_what_it_allows(line):
    assert once(line).printed.read_text() == "y\n"


def test_without_pipefail_only_a_pipeline_is_refused(monkeypatch):
    monkeypatch.setattr(shell, "_STRICT", ("-o", "no-such-option"))
    assert once("false || echo '|'").printed.read_text() == "|\n"
    with pytest.raises(bp.InputError, match="Install bash"):
        once("true | cat")


@pytest.mark.parametrize(
    "line",
    [
        "sh -c '{ sleep 0.2; touch done; } > /dev/null 2>&1 &'",
        f"""{PYTHON} 'import subprocess as s
s.Popen("sleep 0.2; touch done", shell=True, start_new_session=True)'""",
    ],
)
def test_work_that_outlives_the_shell_is_timed(line, monkeypatch):
    monkeypatch.setattr(commands, "_SECONDS_TO_LINGER", 60)
    assert once(line).seconds >= 0.2
    assert Path("done").exists()


def test_work_that_stays_in_the_background_is_refused_and_ended(sleeper):
    Path("script").write_text(f"{sleeper} &\n")
    with pytest.raises(bp.InputError, match=r"(?s)left work in the background.*wait"):
        once("sh script")


def test_the_budget_ends_every_process(sleeper):
    with pytest.raises(bp.InputError, match="past the budget"):
        once(f"{sleeper} > /dev/null 2>&1 || true", limit=0.5)


@pytest.mark.parametrize(
    "line",
    [
        "cp t.csv {output}",
        'cp t.csv "{output}"',
        "cp t.csv '{output}'",
        'f() { cp t.csv "${1#--out=}"; }; f --out={output}',
        "sh -c 'cp t.csv {output}'",
        ["cp", "t.csv", "{output}"],
    ],
)
def test_the_output_path_survives_any_quotes(line, tmp_path, monkeypatch):
    (folder := tmp_path / "Jo's $temp files").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    Path("t.csv").write_text("workload,ms\nparse,5\n")
    assert bp.measure({"old": line, "new": line}, margin="5%")["metric"]["name"] == "ms"


@pytest.mark.parametrize("own", [{}, {"ARROW_DEFAULT_MEMORY_POOL": "mimalloc", "LC_CTYPE": "C"}])
def test_the_command_gets_the_users_environment_and_no_input(own, tmp_path):
    given = {"PATH": os.environ["PATH"], "PYTHONPATH": str(ROOT), "TMPDIR": str(tmp_path), **own}
    arguments = ["measure", "old=env > seen", "new=cat >> read", "--margin=100000%"]
    subprocess.run(
        [sys.executable, "-m", "benchpost", *arguments], env=given, input=b"typed", check=True
    )
    seen = dict(line.split("=", 1) for line in Path("seen").read_text().splitlines())
    by_any_shell = ("PWD", "OLDPWD", "SHLVL", "_", "__CF_USER_TEXT_ENCODING")
    assert {name: seen[name] for name in seen if name not in by_any_shell} == given
    assert Path("read").read_text() == ""


def test_python_passes_on_its_own_variables_but_not_a_librarys(monkeypatch):
    monkeypatch.setenv("OURS", "1")
    monkeypatch.setenv("KMP_DUPLICATE_LIB_OK", "True")
    assert once('echo "$OURS,$KMP_DUPLICATE_LIB_OK"').printed.read_text() == "1,\n"


@pytest.mark.parametrize("number", [signal.SIGPIPE, signal.SIGXFSZ])
def test_signals_that_python_ignores_reach_the_command(number):
    with pytest.raises(bp.InputError, match=f"SIGPIPE|signal {int(number)}"):
        once(f"ulimit -c 0; kill -{int(number)} $$")
