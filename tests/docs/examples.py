"""Run the examples in the README and the manual. As a script, rewrite their printed output.

A page's fenced blocks run in order, in one new folder:

    ```csv file=NAME    is written to NAME, whatever its language
    ```console          has commands after `$ `, each followed by what it prints
    ```python           runs, and a ```text block straight after it is what it prints

A command shown without output only has to run. `...` on a line of its own ends an excerpt.
"""

import contextlib
import glob
import io
import re
import shlex
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tests.support import ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r"^```(\w*)(?: file=(\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)


@dataclass
class Output:
    """What the page shows between `start` and `end`, and what the example printed."""

    source: str
    start: int
    end: int
    shown: str
    printed: str

    @property
    def excerpt(self):
        if not self.shown.endswith("...\n"):
            return self.printed
        paragraphs = self.shown.removesuffix("...\n").strip().count("\n\n") + 1
        return "\n\n".join(self.printed.split("\n\n")[:paragraphs]).rstrip() + "\n...\n"


def run_page(page, folder):
    outputs, names, text = [], {}, page.read_text(encoding="utf-8")
    blocks = list(FENCE.finditer(text))
    with contextlib.chdir(folder):
        for block, after in zip(blocks, [*blocks[1:], None], strict=False):
            language, name, body = block.groups()
            if name:
                Path(name).parent.mkdir(parents=True, exist_ok=True)
                Path(name).write_text(body, encoding="utf-8")
            elif language == "console":
                outputs += _run_commands(body, block.start(3))
            elif language == "python":
                with contextlib.redirect_stdout(io.StringIO()) as printed:
                    exec(compile(body, page.name, "exec"), names)
                if after and after[1] == "text" and not text[block.end() : after.start()].strip():
                    outputs.append(Output(body, *after.span(3), after[3], printed.getvalue()))
    return outputs


def _run_commands(body, offset):
    for found in _COMMAND.finditer(body):
        program, *arguments = shlex.split(found[1].replace("\\\n", " "), comments=True)
        assert program == "benchpost"
        result = run(*(path for word in arguments for path in sorted(glob.glob(word)) or [word]))
        refused = found[2].startswith("Error")
        assert result.code in ((2,) if refused else (0, 1, 3)), f"{found[1]}\n{result.err}"
        if found[2]:
            start, end = (offset + at for at in found.span(2))
            yield Output(found[1], start, end, found[2], result.err if refused else result.out)


if __name__ == "__main__":
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        with tempfile.TemporaryDirectory() as folder:
            for output in reversed(run_page(page, folder)):
                text = text[: output.start] + output.excerpt + text[output.end :]
        page.write_text(text, encoding="utf-8")
