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
WORKFLOW, COMMENT, HISTORY = (yaml.safe_load(m[3]) for m in FENCE.finditer(PAGE) if m[1] == "yaml")
STEPS = [*WORKFLOW["jobs"]["gate"]["steps"], *COMMENT]
RECORDING = "--history ~/history.csv --record ~/history.csv"
VALUES = {
    "${{ vars.BENCHPOST_SOURCE }}": "benchpost.whl",
    "${{ github.token }}": "constructed",
    "${{ github.event.pull_request.number }}": "7",
}
# The events on which each condition holds, even after a step has failed.
EVENTS = {
    "steps.cache.outputs.cache-hit != 'true'": ("push", "pull_request", "fork"),
    "${{ !cancelled() }}": ("push", "pull_request", "fork"),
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
    """A bare remote, a working copy that pushes to it, and fakes of `gh` and of an environment."""

    def __init__(self, folder):
        self.folder, self.work, self.runs = folder, folder / "work", 0
        self.remote, self.comments = folder / "remote.git", folder / "comments.json"
        self.comments.write_text(json.dumps([{"id": 0, "user": {"type": "Bot"}, "body": "other"}]))
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("GIT", "GH_"))} | {
            "PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(folder),
            "PYTHONPATH": str(ROOT),
            "COMMENTS": str(self.comments),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GITHUB_REPOSITORY": "o/r",
        }
        script(folder / "tools" / "benchpost", f'exec "{sys.executable}" -m benchpost "$@"')
        script(folder / "tools" / "pip", 'test "$1" = install')
        script(folder / "tools" / "pytest", 'for last; do :; done; sh ./bench > "$last"')
        script(folder / "bin" / "python", f'mkdir -p "$3"; cp -r "{folder}/tools/." "$3/bin"')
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
        """Each run takes `ms`, and a little more than the last."""
        text = f"echo >> turns; echo workload,ms; echo parse,{ms}.0$(wc -l < turns)1"
        script(self.work / "bench", text)
        self.git(self.work, "add", ".")
        self.git(self.work, "commit", "--allow-empty", "--message", "Change")

    def run(self, event, ms, flags=""):
        """Make a commit that takes `ms`, and return the job's failures and its summary."""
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
        # This is what actions/checkout does.
        self.git(self.folder, "init", clone)
        self.git(clone, "remote", "add", "origin", self.remote.as_uri())
        self.git(clone, "fetch", f"--depth={STEPS[0]['with']['fetch-depth']}", "origin", ref)
        self.git(clone, "checkout", "--detach", "FETCH_HEAD")
        env = self.env | {
            "GITHUB_RUN_ID": str(self.runs),
            "GITHUB_STEP_SUMMARY": str(temp / "summary"),
            "RUNNER_TEMP": str(temp),
        }
        failures = {}
        for step in STEPS:
            if "run" in step and (event in EVENTS[step["if"]] if "if" in step else not failures):
                own = {name: VALUES[value] for name, value in step.get("env", {}).items()}
                line = step["run"].replace(" measure ", f" measure {flags} ")
                done = subprocess.run(["bash", "-ec", line], cwd=clone, env=env | own)
                failures |= {step["name"]: done.returncode} if done.returncode else {}
        return failures, (temp / "summary").read_text()

    def bodies(self):
        return [comment["body"] for comment in json.loads(self.comments.read_text())]


def script(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def test_a_history_is_kept_where_the_cache_finds_it(tmp_path):
    project = Project(tmp_path)
    assert RECORDING in PAGE
    assert [project.run("push", ms, RECORDING)[0] for ms in (100, 150)] == [{}, {"Measure": 1}]
    kept = tmp_path / HISTORY[0]["with"]["path"].removeprefix("~/")
    assert [line.split(",")[1] for line in kept.read_text().splitlines()[1:]] == [*"1122"]
    assert project.bodies() == ["other"]


def test_a_pull_request_has_one_comment_that_gives_the_verdict_or_the_refusal(tmp_path):
    project = Project(tmp_path)
    project.git(project.work, "push", project.remote, "main")
    failures, refused = project.run("pull_request", "oops")
    assert failures == {"Measure": 2}
    assert "Cannot read the results of head" in refused
    assert project.bodies()[1].endswith(refused)

    failures, passed = project.run("pull_request", 100)
    assert failures == {}
    failures, blocked = project.run("fork", 150)
    assert failures == {"Measure": 1}
    assert "Regression" in blocked
    assert project.bodies() == ["other", f"<!-- benchpost gate -->\n\n{passed}"]


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflow_passes_actionlint_with_its_optional_steps(tmp_path):
    # YAML reads the key `on` as true.
    whole = {"on" if key is True else key: value for key, value in WORKFLOW.items()}
    whole["jobs"] = {"gate": {**WORKFLOW["jobs"]["gate"], "steps": STEPS + HISTORY}}
    (tmp_path / "benchmarks.yml").write_text(yaml.safe_dump(whole))
    assert subprocess.run(["actionlint", tmp_path / "benchmarks.yml"]).returncode == 0
