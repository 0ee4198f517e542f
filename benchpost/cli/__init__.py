"""The `benchpost` command. It loads no numerical library until a command runs."""

from benchpost.cli.program import main

__all__ = ["main"]
