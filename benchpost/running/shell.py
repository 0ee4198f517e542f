"""A shell in which a command fails if any part of it does."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any

from benchpost.basics.errors import InputError
from benchpost.basics.wording import quote
from benchpost.running.environment import Place

_STRICT = ("-e", "-o", "pipefail")
QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
_PIPE = re.compile(r"(?<![|>])\|(?!\|)")
_ABANDONED = re.compile(r"(?<![&<>|])&(?![&>])(?!.*\b(?:wait|kill)\b)", re.DOTALL)

Stream = IO[bytes] | int


@dataclass(frozen=True)
class Shell:
    program: str
    flags: tuple[str, ...]

    @classmethod
    def find(cls, place: Place) -> "Shell":
        """Return /bin/sh, or bash in its place if only that sees a failure inside a pipeline."""
        shells = [cls("/bin/sh", _STRICT)]
        if bash := shutil.which("bash") or shutil.which("/bin/bash"):
            # With this, its echo reads backslashes as dash's does.
            shells.append(cls(bash, (*_STRICT, "-O", "xpg_echo")))
        for shell in shells:
            if not shell.start(":", subprocess.DEVNULL, subprocess.DEVNULL, place).wait():
                return shell
        return cls("/bin/sh", ("-e",))

    def check(self, line: str) -> None:
        """Refuse a line whose failure this shell would hide."""
        bare = QUOTED.sub("_", line)
        if _ABANDONED.search(bare):
            raise InputError(
                f"{quote(line)} leaves work in the background, where a failure would go unseen.\n"
                "Remove the &, or end the command with `wait $!`. Stop a server with `kill $!`."
            )
        if "pipefail" not in self.flags and _PIPE.search(bare):
            raise InputError(
                f"{quote(line)} has a pipeline, in which {self.program} would hide a failure.\n"
                "Install bash, or pass the data through a file."
            )

    def start(
        self, line: str, out: Stream, err: Stream, place: Place, arguments: Sequence[str] = ()
    ) -> "subprocess.Popen[Any]":
        """Start a line in a session of its own, with nothing to read."""
        try:
            # Under the name sh, bash follows POSIX and reads no start-up file.
            return subprocess.Popen(
                ["sh", *self.flags, "-c", line, "sh", *arguments],
                executable=self.program, cwd=place.folder, env=place.environment,
                stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True,
            )  # fmt: skip
        except OSError as error:
            raise InputError(
                f"Cannot start {quote(line)}: {error.strerror}.\nCheck that it runs in a shell."
            ) from None
