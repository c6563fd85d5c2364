"""Run the benchmarks, one at a time, and write docs/figures.md.

usage: python benchmarks/run.py [NAME...]

With names, only those sections are measured again. Run it on an idle machine.
"""

import ast
import os
import platform
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs" / "figures.md"
NAMES = (
    "speed",
    "harness",
    "digits",
    "mutants",
    "derivations",
    "fuzz",
    "learning",
    "calibration",
    "paths",
    "sizes",
)
HEAD = """\
# Measured figures

Written by `uv run --group benchmarks python benchmarks/run.py`, on {system} with {cores} cores and
Python {python}. Each speed ratio is to a peer in the same run."""


def section(name: str) -> str:
    script = HERE / f"{name}.py"
    title, _, method = (ast.get_docstring(ast.parse(script.read_bytes())) or "").partition("\n")
    printed = subprocess.run(
        [sys.executable, script], check=True, stdout=subprocess.PIPE, text=True
    )
    rows = [line for line in printed.stdout.splitlines() if line.startswith("|")]
    return f"{title.rstrip('.')} (`{name}.py`)\n\n{method.strip()}\n\n" + "\n".join(rows)


def store(name: str, text: str) -> None:
    old = PAGE.read_text(encoding="utf-8").split("\n\n## ")[1:] if PAGE.exists() else []
    sections = {n: s.strip() for n in NAMES for s in old if f"(`{n}.py`)" in s.partition("\n")[0]}
    sections[name] = text
    system = f"{platform.system()} {platform.machine()}"
    head = HEAD.format(system=system, cores=os.cpu_count(), python=platform.python_version())
    ordered = [sections[n] for n in NAMES if n in sections]
    PAGE.write_text("\n\n## ".join([head, *ordered]) + "\n", encoding="utf-8")


if __name__ == "__main__":
    for chosen in sys.argv[1:] or NAMES:
        store(chosen, section(chosen))
