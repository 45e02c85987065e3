# RUN: %python %s %t
"""Text at a limit fits a small stack, and text past it is refused."""

import resource
import subprocess

from harness import EXAMPLES, equal, fails, tally, write

KERNEL = (EXAMPLES / "unscale.mlir").read_text()
BRACKETS = "nests brackets more than 200 deep"


def small_stack():
    resource.setrlimit(resource.RLIMIT_STACK, (2**20, 2**20))


def with_attribute(value, aliases=""):
    return f"{aliases}\nmodule attributes {{t.a = {value}}} {{\n{KERNEL}}}"


def nested(opening, inner, closing):
    return lambda n: with_attribute(opening * n + inner + closing * n)


def regions(n, attributes=""):
    return f"module {attributes} {{" * n + "}" * n


def chain(first, link):
    def text(n):
        links = [link.format(i + 1, i) for i in range(n)]
        return with_attribute(f"{link[0]}a{n}", "\n".join([first, *links]))

    return text


def check(text, most, far, message):
    """At the limit the text is parsed and printed, though it may be no kernel."""
    write("most.mlir", text(most).encode())
    for command in (["tally", "compile", "--emit=source"], ["tally-opt"]):
        done = subprocess.run(
            [*command, "most.mlir"], capture_output=True, preexec_fn=small_stack
        )
        assert done.returncode >= 0 and message.encode() not in done.stderr, done
    for n in (most + 1, far):
        path = write("past.mlir", text(n).encode())
        fails(f"past.mlir: {message}", "compile", path)
    done = subprocess.run(["tally-opt", path], capture_output=True, text=True)
    equal((done.returncode, done.stderr), (1, f"past.mlir: error: {message}\n"))


FAR = 50_000
check(regions, 200, FAR, BRACKETS)
check(nested("[", "", "]"), 199, FAR, BRACKETS)
check(nested("{a = ", "1", "}"), 199, FAR, BRACKETS)
check(nested("tuple<", "", ">"), 199, FAR, BRACKETS)
check(nested("() -> (", "", ")"), 199, FAR, BRACKETS)
# Neither `>=` nor `<=` is a bracket.
SET = "attributes {t.a = affine_set<(d) : (d >= 0, d >= 1)>}"
check(lambda n: regions(n, SET), 198, FAR, BRACKETS)
sets = ", ".join(["affine_set<(d) : (d <= 0)>"] * 500)
tally("compile", "--emit=source", write("x.mlir", with_attribute(f"[{sets}]").encode()))

check(
    lambda n: with_attribute(f"affine_map<(d) -> ({'-' * n}d)>"),
    *[200, FAR, "has an expression of more than 200 operators"],
)

DEEP = "has an alias that nests more than 1000 deep"
check(chain("#a0 = 1", "#a{} = [#a{}]"), 1000, FAR, DEEP)
check(chain("!a0 = i1", "!a{} = ()\n-> !a{}"), 1000, FAR, DEEP)
check(chain("#a0 = loc(unknown)", '#a{} = loc("f"(#a{}))'), 499, FAR, DEEP)
check(
    chain(f'#a0 = "{"a" * 10**6}"', "#a{0} = [#a{1}, #a{1}]"),
    *[4, 64, "has an alias that expands to more than 16 MiB"],
)

# MLIR would take this comment for code.
hidden = with_attribute(f"#arith.fastmath<none // >, t.b = {'[' * FAR}\n>")
fails(
    "has a comment with `<` or `>` inside", "compile", write("x.mlir", hidden.encode())
)
plain = with_attribute("#arith.fastmath<none // (a) -> b\n> // <c>\n")
tally("compile", "--emit=source", write("x.mlir", plain.encode()))

# Options are parsed by MLIR too.
fails(BRACKETS, "compile", "sum", "--schedule", "[" * FAR)
fails(BRACKETS, "compile", "sum", "shape=1", "--target", "ipu<tiles = " + "(" * FAR)
command = ["tally-opt", EXAMPLES / "unscale.mlir"]
done = subprocess.run(
    [*command, "--tally-to-tile=mapping=" + "[" * FAR], capture_output=True, text=True
)
assert done.returncode == 1 and BRACKETS in done.stderr, done

tally("compile", "sum", "--emit=mlir", "axis=0", "shape=" + ",".join("1" * 64))
fails(
    "shape=: has 65 dimensions; the limit is 64",
    *["compile", "sum", "shape=" + ",".join("1" * 65)],
)


def negation(rank):
    type = f"tensor<{'1x' * rank}f32>"
    body = f"""func.func @f(%x: {type}) -> {type} {{
      %y = linalg.map {{arith.negf}} ins(%x : {type}) outs(%x : {type})
      return %y : {type}
    }}"""
    return write("rank.mlir", body.encode())


tally("compile", "--emit=source", negation(64))
fails("needs at most 64 dimensions", "compile", negation(65))
