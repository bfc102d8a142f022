"""Small source trees with known clones."""

from program import magnet_json

SUM = """\
int sum(int[] values, int limit) {
    int total = 0;
    int seen = 0;
    for (int i = 0; i < values.length; i++) {
        if (values[i] > limit) continue;
        total += values[i];
        seen++;
    }
    log("summed", seen);
    return total;
}"""
REFORMATTED = SUM.replace("    ", "\t").replace("seen++;", "seen++; // one more")
RENAMED = SUM.replace("total", "acc").replace("sum(", "add(").replace("= 0;", "= 1;")
EDITED = SUM.replace("    return", "    check(total);\n    flush();\n    return")
UNRELATED = """\
String greet(String name) throws Exception {
    StringBuilder text = new StringBuilder();
    switch (name.length()) {
        case 0: throw new Exception("no name");
        default: text.append("Hello, ").append(name);
    }
    try { send(text); } finally { close(); }
    return text.toString();
}"""
IN_C = SUM.replace("int[] values", "const int *values, int n").replace("values.length", "n")

# A model that has hardly been trained then decides nothing.
BY_SYNTAX = ("--threshold=-1", "--weakest", "ST3")


def write_tree(folder, files):
    """Java functions get a class around them, and so start at line 2."""
    for name, code in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        text = f"class C {{\n{code}\n}}\n" if name.lower().endswith(".java") else code
        (folder / name).write_text(text)
    return folder


def four_copies(folder):
    return write_tree(
        folder,
        {
            "A.java": f"{SUM}\nint small() {{ return 1; }}",
            "b/B.java": REFORMATTED,
            "b/C.java": RENAMED,
            "D.java": EDITED,
            "E.java": UNRELATED,
        },
    )


def scan(model, *words, ranks=None):
    return magnet_json("scan", model, *words, ranks=ranks)


def types_by_files(report):
    return {(pair["a"]["file"], pair["b"]["file"]): pair["type"] for pair in report["pairs"]}
