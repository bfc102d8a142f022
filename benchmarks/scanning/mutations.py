"""Makes clones of a function, as someone who copies it might."""

import ast
import keyword
import random
import re
import textwrap
from collections.abc import Iterable

STRINGS = r"""\"\"\".*?\"\"\"|'''.*?'''|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""


class Java:
    name, ending = "java", ".java"
    token = re.compile(rf"//[^\n]*|/\*.*?\*/|{STRINGS}|[\w$]+|\s+|.", re.DOTALL)
    comment_marks: tuple[str, ...] = ("//", "/*")
    declaration = re.compile(
        r"(?:\b(?:[A-Z]\w*|int|long|boolean|byte|char|double|void)|[>\]]) ([a-z]\w*) ?[=,;:)(]"
    )
    not_names = frozenset(["new", "null", "this", "true", "false", "return", "if", "else"])
    statement = re.compile(r"\s+(?!return|throw|break|continue|case|default)[A-Za-z][^{}]*;\s*")
    head, foot = "class Planted {\n", "\n}\n"  # of a file around a function

    def tokens(self, code: str) -> list[str]:
        """Without comments."""
        found = self.token.findall(code)
        return [" " if token.startswith(self.comment_marks) else token for token in found]

    def cleaned(self, code: str) -> str | None:
        """None for a function that the rules below cannot edit."""
        return "".join(self.tokens(code)).strip()

    def own_names(self, code: str) -> set[str]:
        """Of the function and its variables."""
        return set(self.declaration.findall(code)) - self.not_names - {"instanceof"}

    def names_in_head(self, code: str) -> set[str]:
        return self.own_names(" ".join(code.partition("{")[0].split()))

    def whole_statements(self, code: str) -> list[int]:
        """The lines that hold one statement, which may be taken out."""
        found, last = [], ""
        for at, line in enumerate(code.split("\n")):
            balanced = line.count("(") == line.count(")")
            if last.endswith((";", "{", "}")) and balanced and self.statement.fullmatch(line):
                found.append(at)
            last = line.strip() or last
        return found

    def reformatted(self, code: str, draw: random.Random) -> str:
        """Type 1."""
        spaces = [" ", " ", "  ", "\n\t", " /* note */ "]
        return "".join(draw.choice(spaces) if one.isspace() else one for one in self.tokens(code))


class Cpp(Java):
    name, ending = "cpp", ".cpp"
    declaration = re.compile(r"[\w>](?: |[*&]+ | [*&]+)([a-z]\w*) ?[=,;)(\[{]")
    not_names = Java.not_names | {"nullptr", "const", "override", "noexcept", "sizeof", "operator"}
    not_names |= {"int", "long", "char", "double", "short", "while", "for", "switch", "try"}
    head, foot = "", "\n"

    def cleaned(self, code: str) -> str | None:
        return None if re.search(r"^\s*#|\\$", code, re.MULTILINE) else super().cleaned(code)

    def own_names(self, code: str) -> set[str]:
        # These words are no types.
        return super().own_names(re.sub(r"\b(return|else|new|delete|throw) ", "(", code))


class Python(Java):
    name, ending = "python", ".py"
    token = re.compile(rf"#[^\n]*|{STRINGS}|\w+|\s+|.", re.DOTALL)
    comment_marks = ("#",)
    not_names = frozenset([*keyword.kwlist, "self", "cls"])
    head, foot = "", "\n"

    def cleaned(self, code: str) -> str | None:
        code = textwrap.dedent("".join(self.tokens(code))).strip("\n")
        try:
            body = ast.parse(code).body
        except SyntaxError:
            return None
        return code if len(body) == 1 and isinstance(body[0], ast.FunctionDef) else None

    def own_names(self, code: str) -> set[str]:
        names = set()
        for node in ast.walk(ast.parse(code)):
            match node:
                case ast.Name(name, ast.Store()) | ast.arg(name) | ast.FunctionDef(name):
                    names.add(name)
        return names - self.not_names

    def names_in_head(self, code: str) -> set[str]:
        [function] = ast.parse(code).body
        assert isinstance(function, ast.FunctionDef)
        return {function.name, *(one.arg for one in function.args.args)} - self.not_names

    def whole_statements(self, code: str) -> list[int]:
        lines = code.split("\n")
        return sorted(
            node.lineno - 1
            for node in ast.walk(ast.parse(code))
            if isinstance(node, ast.Assign | ast.AugAssign | ast.Expr)
            and not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
            and node.lineno == node.end_lineno
            and not lines[node.lineno - 1][: node.col_offset].strip()
        )

    def reformatted(self, code: str, draw: random.Random) -> str:
        def spaced(token: str) -> str:
            if "\n" in token and token.isspace() and "\\\n" not in code:
                return draw.choice(["", "", "  # note", "\n"]) + token
            return draw.choice([" ", "  "]) if token == " " else token

        return "".join(map(spaced, self.tokens(code)))


Dialect = Java
DIALECTS: dict[str, Dialect] = {one.name: one for one in (Java(), Cpp(), Python())}


def renamed(
    dialect: Dialect, code: str, draw: random.Random, own: Iterable[str], names: list[str]
) -> str:
    """Each of the `own` names gets one of `names` that the code lacks."""
    tokens = dialect.tokens(code)
    old = sorted(own)
    free = [one for one in draw.sample(names, min(len(names), 8 * len(old))) if one not in tokens]
    new = dict(zip(old, free, strict=False))
    return "".join(
        token if tokens[at - 1] == "." else new.get(token, token) for at, token in enumerate(tokens)
    )


def disguised(
    dialect: Dialect, code: str, draw: random.Random, names: list[str], share: float = 1
) -> str:
    """Type 2: a share of the function's own names change, and half that share of its numbers."""
    own = [name for name in sorted(dialect.own_names(code)) if draw.random() < share]
    return "".join(
        str(draw.randrange(1, 100)) if token.isdigit() and draw.random() < share / 2 else token
        for token in dialect.tokens(renamed(dialect, code, draw, own, names))
    )


def edited(
    dialect: Dialect, code: str, draw: random.Random, foreign: list[str], share: float
) -> str:
    """Type 3: statements are deleted, or followed or replaced by those of other functions."""
    lines = code.split("\n")
    places = dialect.whole_statements(code)
    for at in draw.sample(places, min(len(places), max(1, round(share * len(places))))):
        other = lines[at].removesuffix(lines[at].lstrip()) + draw.choice(foreign)
        lines[at] = draw.choice(["", other, f"{lines[at]}\n{other}"])
    return "\n".join(lines)
