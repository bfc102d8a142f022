"""Random functions in Java, C++ and Python, and the edits that people make to a copy of one."""

import copy
import random
from dataclasses import dataclass, field

ENDINGS = {"java": ".java", "cpp": ".cpp", "python": ".py"}
PREFIXES = {
    "java": ["@Override\n", "static ", "public final ", '@SuppressWarnings({"a", "b"})\nprivate '],
    "cpp": ["static ", "inline ", "[[nodiscard]] ", "template <class T>\nstatic "],
    "python": ["@cached\n", "async ", "@route('/a', methods=['GET'])\n"],
}
VARIABLES = 4


@dataclass
class Statement:
    """Its text has {0} to {3} for the variables, and {n} for a number."""

    text: str
    number: int
    head: str = ""  # `if` or `while`, of which the text is the condition
    body: list = field(default_factory=list)


@dataclass
class Function:
    name: str
    variables: list
    body: list
    prefix: str = ""
    indent: str = "    "
    has_comments: bool = False


def word(draw):
    return "".join(draw.choices("bcdfghklmnprstvz", k=7))


def statement(draw, depth=0):
    def operand():
        return draw.choice([f"{{{draw.randrange(VARIABLES)}}}"] * 3 + ["{n}"])

    def expression():
        terms = [operand() for _ in range(draw.randint(1, 3))]
        return terms[0] + "".join(f" {draw.choice('+-*%&^')} {term}" for term in terms[1:])

    number = draw.randrange(100)
    if depth < 2 and draw.random() < 0.2:
        condition = f"{expression()} {draw.choice(['<', '>', '==', '!='])} {operand()}"
        body = [statement(draw, depth + 1) for _ in range(draw.randint(1, 2))]
        return Statement(condition, number, draw.choice(["if", "while"]), body)
    call = f"{word(draw)}({', '.join(expression() for _ in range(draw.randint(1, 3)))})"
    target = f"{{{draw.randrange(VARIABLES)}}} {draw.choice(['=', '+=', '-='])} "
    return Statement(draw.choice([call, target + call]), number)


def function(draw, statements):
    variables = [word(draw) for _ in range(VARIABLES)]
    return Function(word(draw), variables, [statement(draw) for _ in range(statements)])


def statement_lines(one, within, language, depth):
    margin = within.indent * depth
    text = one.text.format(*within.variables, n=one.number)
    is_python = language == "python"
    note = f"  {'#' if is_python else '//'} a note" if within.has_comments else ""
    if not one.head:
        return [f"{margin}{text}{'' if is_python else ';'}{note}"]
    inner = [
        line for part in one.body for line in statement_lines(part, within, language, depth + 1)
    ]
    if is_python:
        return [f"{margin}{one.head} {text}:{note}", *inner]
    return [f"{margin}{one.head} ({text}) {{{note}", *inner, f"{margin}}}"]


def function_lines(one, language):
    """And the index of the first line of each of its statements, and of the line after them."""
    if language == "python":
        head, foot = f"def {one.name}({', '.join(one.variables)}):", []
    else:
        head, foot = f"void {one.name}(int {', int '.join(one.variables)}) {{", ["}"]
    lines, starts = (one.prefix + head).split("\n"), []
    for part in one.body:
        starts.append(len(lines))
        lines += statement_lines(part, one, language, 1)
    return lines + foot, [*starts, len(lines)]


def write_functions(path, functions, language):
    """Returns the path with its ending. The first function starts at line 2."""
    lines = [line for one in functions for line in function_lines(one, language)[0]]
    top, bottom = ("class C {", "}") if language == "java" else ("", "")
    path = path.with_suffix(ENDINGS[language])
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([top, *lines, bottom, ""]))
    return path


def reformat(one, draw, language):
    one.indent, one.has_comments = draw.choice(["\t", " ", "  "]), True


def rename(one, draw, language):
    one.name, one.variables = word(draw), [word(draw) for _ in one.variables]


def change_numbers(one, draw, language):
    for part in one.body:
        part.number += 1


def add_prefix(one, draw, language):
    one.prefix = draw.choice(PREFIXES[language])


def simple_statement(one, draw):
    return draw.choice([at for at, part in enumerate(one.body) if not part.head])


def insert(one, draw, language):
    one.body.insert(draw.randint(0, len(one.body)), statement(draw, depth=2))


def delete(one, draw, language):
    del one.body[simple_statement(one, draw)]


def move(one, draw, language):
    moved = one.body.pop(simple_statement(one, draw))
    one.body.insert(draw.randint(0, len(one.body)), moved)


def guard(one, draw, language):
    at = simple_statement(one, draw)
    one.body[at] = Statement("{0} > {n}", 0, "if", [one.body[at]])


IN_FORM = [reformat, rename, change_numbers, add_prefix]
IN_STATEMENTS = [insert, delete, move, guard]


def edited(original, draw: random.Random, language):
    """A copy with any of the edits of form, and at most one of the others; and their names."""
    chosen = [edit for edit in IN_FORM if draw.random() < 0.5]
    chosen += draw.sample(IN_STATEMENTS, draw.randint(0, 1))
    one = copy.deepcopy(original)
    for edit in chosen:
        edit(one, draw, language)
    return one, [edit.__name__ for edit in chosen]
