"""A checkout against its base, in a constructed repository."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import benchpost as bp
from tests.support import ROOT, codes, run

BENCH = 'echo >> "$LOG"; echo workload,ms; echo parse,$(cat {}).0$(wc -l < "$LOG")1'


def git(*words):
    who = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
    return subprocess.check_output(["git", *who, *words], text=True)


def state():
    return git("worktree", "list"), git("status", "--porcelain"), git("stash", "list")


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    """The commit takes 100 ms, and an uncommitted edit makes that 150."""
    root = tmp_path / "a repository"
    (root / "src").mkdir(parents=True)
    monkeypatch.chdir(root)
    monkeypatch.setenv("LOG", str(tmp_path / "log"))
    Path(".gitignore").write_text("built\n__pycache__\n")
    Path("src/toy.py").write_text("print(100, end='')")
    Path("src/ms").write_text("100")
    git("init", "--quiet", "--initial-branch=main")
    git("add", ".")
    git("commit", "--quiet", "--message", "Start")
    Path("src/toy.py").write_text("print(150, end='')")
    Path("src/ms").write_text("150")
    before = state()
    yield root
    assert state() == before


def test_each_side_is_built_once_and_runs_in_its_own_folder(monkeypatch):
    monkeypatch.chdir("src")
    line = (
        BENCH.format("built")
        + " >> built.csv; echo workload,ms | cat - built.csv > $OUT; rm built.csv"
    )
    monkeypatch.setenv("OUT", "built.out")
    report = bp.measure(line, base="main", setup="cat ms >> built", margin="5%", read="built.out")
    Path("built.out").unlink()
    assert (report["baseline"], report["verdict"]) == ("base", "regression")
    assert report["gap"]["mean"] == pytest.approx(0.405, abs=0.002)


def test_a_path_in_the_environment_leads_to_each_sides_own_file(repository, monkeypatch):
    monkeypatch.setenv("SOURCE", str(repository / "src"))
    assert (
        bp.measure(BENCH.format('"$SOURCE/ms"'), base="main", margin="5%")["verdict"]
        == "regression"
    )
    with pytest.raises(bp.InputError, match="both sides would use the checkout's"):
        bp.measure(BENCH.format(f"'{repository}/src/ms'"), base="main", margin="5%")


def test_an_editable_install_does_not_give_both_sides_one_code(repository, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    site = next((tmp_path / "env").glob("lib/*/site-packages"))
    (site / "toy.pth").write_text(str(repository / "src"))
    (site / "toy-1.dist-info").mkdir()
    (site / "toy-1.dist-info/direct_url.json").write_text(f'{{"url": "{repository.as_uri()}"}}')
    monkeypatch.setenv("PATH", f"{tmp_path}/env/bin{os.pathsep}{os.environ['PATH']}")
    line = "python3 -m toy > built; " + BENCH.format("built")
    assert bp.measure(line, base="main", margin="5%")["verdict"] == "regression"


def test_a_base_that_is_the_checkout_is_named():
    git("stash", "--quiet")
    report = bp.measure(BENCH.format("src/ms"), base="HEAD", margin="5%")
    git("stash", "pop", "--quiet")
    assert "base-unchanged" in codes(report)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--base", "nowhere", "true"], "fetch-depth"),
        (["--base", "main", "a=true", "b=true"], "one command"),
        (["--base", "main", "--setup", "echo broken; false", "true"], "broken"),
        (["--base", "main", "grep -q 150 src/ms"], "base ("),
    ],
)
def test_a_failure_is_explained_and_leaves_no_worktree(words, message):
    result = run("measure", *words, "--margin", "5%")
    assert result.code == 2
    assert message in result.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_worktree(number, tmp_path):
    words = ["measure", "--base", "main", "--margin", "5%", 'pwd > "$LOG"; sleep 60']
    env, log = os.environ | {"PYTHONPATH": str(ROOT)}, tmp_path / "log"
    process = subprocess.Popen([sys.executable, "-m", "benchpost", *words], env=env)
    while process.poll() is None and not (log.exists() and log.read_text()):
        time.sleep(0.05)
    process.send_signal(number)
    assert process.wait() in (130, -number)
    assert not Path(log.read_text().strip()).exists()
