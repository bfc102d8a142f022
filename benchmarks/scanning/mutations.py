"""Makes clones of a Java function, as someone who copies it might."""

import random
import re

TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|\"\"\".*?\"\"\"|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w$]+|\s+|.""",
    re.DOTALL,
)
DECLARED = re.compile(
    r"(?:\b(?:[A-Z]\w*|int|long|boolean|byte|char|double)|[>\]]) ([a-z]\w*) ?[=,;:)(]"
)
NOT_NAMES = {"new", "null", "this", "true", "false", "return", "if", "else", "instanceof"}
STATEMENT = re.compile(r"\s+(?!return|throw|break|continue|case|default)[A-Za-z][^{}]*;\s*")


def without_comments(code: str) -> str:
    return "".join(
        " " if token.startswith(("//", "/*")) else token for token in TOKEN.findall(code)
    )


def reformatted(code: str, draw: random.Random) -> str:
    """Type 1."""
    spaces = [" ", " ", "  ", "\n\t", " /* note */ "]
    tokens = TOKEN.findall(without_comments(code))
    return "".join(draw.choice(spaces) if token.isspace() else token for token in tokens)


def renamed(code: str, draw: random.Random, names: list[str], share: float = 1) -> str:
    """Type 2: the function and a share of its variables get other names, and literals change."""
    tokens = TOKEN.findall(without_comments(code))
    own = sorted(set(DECLARED.findall("".join(tokens))) - NOT_NAMES)
    free = [
        name for name in draw.sample(names, min(len(names), 8 * len(own))) if name not in tokens
    ]
    new = {old: name for old, name in zip(own, free, strict=False) if draw.random() < share}
    for at, token in enumerate(tokens):
        if token in new and tokens[at - 1] != ".":
            tokens[at] = new[token]
        elif token.isdigit() and draw.random() < share / 2:
            tokens[at] = str(draw.randrange(1, 100))
    return "".join(tokens)


def whole_statements(lines: list[str]) -> list[int]:
    """The lines that hold one statement, which may be taken out."""
    found, last = [], ""
    for at, line in enumerate(lines):
        balanced = line.count("(") == line.count(")")
        if last.endswith((";", "{", "}")) and balanced and STATEMENT.fullmatch(line):
            found.append(at)
        last = line.strip() or last
    return found


def edited(code: str, draw: random.Random, foreign: list[str], share: float) -> str:
    """Type 3: statements are deleted, or followed or replaced by those of other functions."""
    lines = without_comments(code).split("\n")
    places = whole_statements(lines)
    for at in draw.sample(places, min(len(places), max(1, round(share * len(places))))):
        other = draw.choice(foreign)
        lines[at] = draw.choice(["", other, f"{lines[at]}\n{other}"])
    return "\n".join(lines)
