"""A revision in a worktree of its own, beside the user's checkout, so that each runs its code."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.caveats import Caveat
from benchpost.running.environment import Place, users_environment

# Inside a hook, these would point git at the user's own index and files.
_OF_A_HOOK = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_PREFIX", "GIT_COMMON_DIR")
_INSTALLED_FROM = """
import importlib.metadata, json, urllib.parse, urllib.request
for one in importlib.metadata.distributions():
    url = json.loads(one.read_text("direct_url.json") or "{}").get("url", "")
    if url.startswith("file:"):
        print(urllib.request.url2pathname(urllib.parse.urlparse(url).path))
"""


@dataclass(frozen=True)
class Base:
    """The `commit` that `ref` names, in the repository at `root`. We are in its folder `inner`."""

    ref: str
    commit: str
    root: Path
    inner: str

    @classmethod
    def find(cls, ref: str) -> "Base":
        outside = "--base needs git, and a folder inside a repository."
        root, inner = (
            _git(outside, "rev-parse", f"--show-{one}") for one in ("toplevel", "prefix")
        )
        absent = (
            f"--base {quote(ref)} is no commit of this repository.\nCheck its name, or fetch it. A "
            "shallow clone lacks earlier commits: in GitHub Actions, check out with fetch-depth: 2."
        )
        words = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}"
        return cls(ref, _git(absent, *words), Path(root), inner)

    def caveats(self) -> list[Caveat]:
        fault = "Cannot compare the checkout with --base."
        # With the status, git would otherwise rewrite the index.
        edited = _git(fault, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
        same = not edited and _git(fault, "rev-parse", "HEAD") == self.commit
        message = (
            f"{self.ref} is the commit that is checked out, and no tracked file was edited, so "
            "both sides ran the same code. To judge that commit, pass --base HEAD^."
        )
        return [Caveat("base-unchanged", message)] * same

    @contextmanager
    def checked_out(self, tree: Path) -> Iterator[None]:
        try:
            words = "-c", f"core.hooksPath={os.devnull}", "worktree", "add", "--quiet", "--detach"
            _git(f"Cannot check out {quote(self.ref)}.", *words, str(tree), self.commit)
            if not (tree / self.inner).is_dir():
                raise InputError(
                    f"{quote(self.ref)} has no folder {self.inner}.\nRun measure from a folder "
                    "that both revisions have."
                )
            yield
        finally:
            shutil.rmtree(tree, ignore_errors=True)
            with suppress(InputError):
                _git("", "worktree", "remove", "--force", "--force", str(tree))

    def check(self, line: str, tree: Path) -> None:
        for path in re.findall(rf"{re.escape(str(self.root))}(?:/[^\s'\";|&)]*)?(?![\w.-])", line):
            if self._moved(path, tree) != path:
                raise InputError(
                    f"{quote(path)} is in the checkout, so both sides would use the checkout's "
                    "version of it.\nWrite it as a path from the current folder."
                )

    def places(self, tree: Path) -> list[Place]:
        """Return the base's and the checkout's, as they stand now."""
        own = _environment()
        for source in self._installed(tree, own):
            first = source / "src" if (source / "src").is_dir() else source
            own["PYTHONPATH"] = os.pathsep.join(filter(None, [str(first), own.get("PYTHONPATH")]))
        moved = {
            name: os.pathsep.join(self._moved(one, tree) for one in value.split(os.pathsep))
            for name, value in own.items()
            if name != "HOME"
        }
        return [Place(tree / self.inner, own | moved), Place(Path(), own)]

    def _moved(self, path: str, tree: Path) -> str:
        """Return the worktree's own version of a path in the checkout, if it has one."""
        if not os.path.isabs(path) or not (found := Path(path).resolve()).is_relative_to(self.root):
            return path
        moved = tree / found.relative_to(self.root)
        return str(moved) if os.path.lexists(moved) else path

    def _installed(self, tree: Path, environment: Mapping[str, str]) -> list[Path]:
        """Return the projects here that Python has installed, which both sides would import."""
        found = []
        with suppress(OSError):
            words = ["python3", "-I", "-c", _INSTALLED_FROM]
            found = _run(words, environment).stdout.splitlines()
        paths = (Path(line).resolve() for line in found)
        return [
            self.root / path.relative_to(top)
            for path in paths
            for top in (self.root, tree.resolve())
            if path.is_relative_to(top) and path.is_dir()
        ]


def _environment() -> dict[str, str]:
    return {name: value for name, value in users_environment().items() if name not in _OF_A_HOOK}


def _run(words: list[str], environment: Mapping[str, str]) -> "subprocess.CompletedProcess[str]":
    # In a session of its own, Ctrl-C cannot leave the work half done.
    return subprocess.run(
        words, env=environment, stdin=subprocess.DEVNULL, capture_output=True,
        errors="surrogateescape", start_new_session=True,
    )  # fmt: skip


def _git(fault: str, *words: str) -> str:
    try:
        done = _run(["git", *words], _environment())
    except OSError as error:
        raise InputError(f"{fault}\nCannot start git: {error.strerror}.") from None
    if done.returncode:
        raise InputError(f"{fault}\n{done.stderr.strip()}".rstrip())
    return done.stdout.removesuffix("\n")
