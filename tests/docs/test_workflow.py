"""Run the shell steps of docs/ci.md on shallow clones of a constructed repository."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import yaml

from tests.docs.examples import FENCE
from tests.support import ROOT

PAGE = (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")
WORKFLOW = yaml.safe_load(next(m[3] for m in FENCE.finditer(PAGE) if m[1] == "yaml"))
VALUES = {
    "${{ vars.BENCHPOST_SOURCE }}": "benchpost.whl",
    "${{ github.token }}": "constructed",
    "${{ github.event.pull_request.number }}": "7",
}
# The events on which each condition holds, even after a step has failed.
EVENTS = {
    "${{ !cancelled() }}": ("push", "pull_request", "fork"),
    "${{ !cancelled() && github.event_name == 'push' }}": ("push",),
    "${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}": (
        "pull_request",
    ),
}
GH = """
import json, os, pathlib, subprocess, sys

store, words = pathlib.Path(os.environ["COMMENTS"]), sys.argv[1:]
comments = json.loads(store.read_text())
if "--jq" in words:
    assert words[:2] == ["api", "repos/o/r/issues/7/comments"]
    sys.exit(subprocess.run(["jq", words[-1], str(store)]).returncode)
body, request = pathlib.Path(words[-1].removeprefix("body=@")).read_text(), words[3:5]
if request == ["POST", "repos/o/r/issues/7/comments"]:
    comments.append({"id": len(comments), "user": {"type": "Bot"}, "body": body})
else:
    assert request[0] == "PATCH"
    comments[int(request[1].removeprefix("repos/o/r/issues/comments/"))]["body"] = body
store.write_text(json.dumps(comments))
"""

pytestmark = pytest.mark.skipif(
    not all(map(shutil.which, ["bash", "git", "jq"])), reason="needs bash, git and jq"
)


class Project:
    """A bare remote, a working copy that pushes to it, and fakes of `gh` and `pip`."""

    def __init__(self, folder):
        self.folder, self.work, self.runs = folder, folder / "work", 0
        self.remote, self.comments = folder / "remote.git", folder / "comments.json"
        self.comments.write_text(json.dumps([{"id": 0, "user": {"type": "Bot"}, "body": "other"}]))
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("GIT", "GH_"))} | {
            "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT),
            "COMMENTS": str(self.comments),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GITHUB_REPOSITORY": "o/r",
        }
        script(folder / "bin" / "benchpost", f'exec "{sys.executable}" -m benchpost "$@"')
        script(folder / "bin" / "pip", 'test "$*" = "install benchpost.whl"')
        (folder / "gh.py").write_text(GH)
        script(folder / "bin" / "gh", f'exec "{sys.executable}" "{folder / "gh.py"}" "$@"')
        self.git(folder, "init", "--bare", self.remote)
        self.git(folder, "init", "--initial-branch=main", self.work)
        self.commit(100)

    def git(self, folder, *words):
        who = ["-c", "user.name=A", "-c", "user.email=a@example.org"]
        words = ["git", *who, *map(str, words)]
        return subprocess.check_output(words, cwd=folder, env=self.env, text=True).strip()

    def commit(self, ms):
        """`ms` is a time, or None for a crash, or text that is printed as the last run's time."""
        times = [1, 1, ms] if isinstance(ms, str) else [ms * f for f in (1, 1.002, 0.998) if ms]
        rows = "".join(f"echo parse,{time}\n" for time in times)
        script(self.work / "measure", f"echo workload,ms\n{rows or 'exit 1'}")
        self.git(self.work, "add", ".")
        self.git(self.work, "commit", "--allow-empty", "--message", "Change")

    def run(self, event, ms):
        """Make a commit that takes `ms`, and return the job's exit code, log and summary."""
        ref = "refs/heads/main" if event == "push" else "refs/pull/7/merge"
        self.git(self.work, "switch", *(["main"] if event == "push" else ["-C", "topic", "main"]))
        self.commit(ms)
        if event != "push":
            self.git(self.work, "switch", "--detach", "main")
            self.git(self.work, "merge", "--no-ff", "topic", "--message", "Merge")
        self.git(self.work, "push", "--force", self.remote, f"HEAD:{ref}")
        self.runs += 1
        clone, temp = self.folder / f"clone {self.runs}", self.folder / f"temp {self.runs}"
        temp.mkdir()
        # This is what actions/checkout does by default.
        self.git(self.folder, "init", clone)
        self.git(clone, "remote", "add", "origin", self.remote.as_uri())
        self.git(clone, "fetch", "--depth=1", "origin", ref)
        self.git(clone, "checkout", "--detach", "FETCH_HEAD")
        assert self.git(clone, "rev-list", "--count", "HEAD") == "1"
        env = self.env | {
            "GITHUB_EVENT_NAME": "push" if event == "push" else "pull_request",
            "GITHUB_SHA": self.git(clone, "rev-parse", "HEAD"),
            "GITHUB_RUN_ID": str(self.runs),
            "GITHUB_RUN_ATTEMPT": "1",
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "RUNNER_TEMP": str(temp),
        }
        failures, log = {}, ""
        for step in WORKFLOW["jobs"]["gate"]["steps"]:
            if "run" in step and (event in EVENTS[step["if"]] if "if" in step else not failures):
                own = {name: VALUES[value] for name, value in step.get("env", {}).items()}
                shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
                done = subprocess.run(shell, cwd=clone, env=env | own, stdout=-1, text=True)
                log += done.stdout
                failures |= {step["name"]: done.returncode} if done.returncode else {}
        return failures, log, (temp / "summary").read_text()

    def recorded(self):
        lines = self.git(self.remote, "show", "benchmark-history:history.csv").splitlines()
        return [line.split(",")[1] for line in lines[1:]]

    def bodies(self):
        return [comment["body"] for comment in json.loads(self.comments.read_text())]


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_pushes_are_recorded_whatever_their_verdict(tmp_path):
    project = Project(tmp_path)
    assert project.run("push", 100)[0] == {}
    assert project.run("push", 150)[0] == {"Gate": 1}
    assert project.run("push", None)[0] == {"Measure both sides": 1}
    assert project.recorded() == ["1-1", "1-1", "2-1", "2-1"]
    assert (
        project.git(project.remote, "ls-tree", "--name-only", "benchmark-history") == "history.csv"
    )
    assert project.bodies() == ["other"]


def test_a_refusal_is_explained_and_saves_no_history(tmp_path):
    project = Project(tmp_path)
    assert project.run("push", "oops")[0] == {"Gate": 2}
    assert project.git(project.remote, "branch", "--list", "benchmark-history") == ""
    project.commit(100)
    assert project.run("push", 100)[0] == {}
    failures, _, summary = project.run("pull_request", "oops")
    assert failures == {"Gate": 2}
    assert '"oops" is not a number' in summary
    assert project.bodies()[1].endswith(summary)
    assert project.run("push", "oops")[0] == {"Gate": 2}
    assert project.recorded() == ["2-1", "2-1"]


def test_a_pull_request_has_one_comment_and_is_not_recorded(tmp_path):
    project = Project(tmp_path)
    project.git(project.work, "push", project.remote, "main")
    failures, log, blocked = project.run("pull_request", 150)
    assert failures == {"Gate": 1}
    assert "regression" in log.lower()
    assert "regression" in blocked.lower()
    assert project.bodies()[1].endswith(blocked)

    failures, _, passed = project.run("pull_request", 100)
    assert failures == {}
    assert project.run("fork", 150)[::2] == ({"Gate": 1}, blocked)
    assert project.bodies() == ["other", f"<!-- benchpost gate -->\n\n{passed}"]
    assert project.git(project.remote, "branch", "--list", "benchmark-history") == ""
