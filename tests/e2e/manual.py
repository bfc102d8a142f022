"""Reads a tutorial's commands, and the output that it promises. CONTRIBUTING.md has the marks."""

import re
from dataclasses import dataclass

BLOCK = re.compile(
    r"^(?:<!-- (?P<mark>[^\n]*) -->\n+)?```(?P<language>\w*)\n(?P<body>.*?)^```$", re.M | re.S
)
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?:e-?\d+)?")


@dataclass
class Step:
    commands: str
    runs: bool = True
    output: str = ""
    numbers_vary: bool = False


def read_steps(page):
    steps = []
    for block in BLOCK.finditer(page):
        mark, _, words = (block["mark"] or "").partition(": ")
        if block["language"] == "sh":
            assert mark in ("", "not run", "test adds"), f"unknown mark {mark!r}"
            assert words or not mark, f"the mark {mark!r} needs words after it"
            commands = block["body"].rstrip() + (f" {words}" if mark == "test adds" else "")
            steps.append(Step(commands, runs=mark != "not run"))
        elif block["language"] == "text":
            assert mark in ("", "numbers vary"), f"unknown mark {mark!r}"
            assert steps and not steps[-1].output, "an output must follow its commands"
            steps[-1].output, steps[-1].numbers_vary = block["body"], bool(mark)
    return steps


def first_missing_line(step, printed):
    """The promised lines must come in their order. Others may lie between them."""

    def plain(line):
        return " ".join((NUMBER.sub("0", line) if step.numbers_vary else line).split())

    remaining = map(plain, printed.splitlines())
    for promised in step.output.splitlines():
        if promised.strip() not in ("", "..."):
            pattern = ".*".join(map(re.escape, plain(promised).split("...")))
            if not any(re.fullmatch(pattern, line) for line in remaining):
                return promised
    return None
