# RUN: %python %s %t
"""`tally compile` shows the code for each kind of call."""

from harness import equal, fails, tally

FORMS = [
    [],
    ["shape=4096,64", "axis=0"],
    ["shape=4096,64", "axis=1"],
    ["offsets=i32"],
    ["each=true"],
    ["list=true"],
    ["list=f16,f32"],
]
code = [tally("compile", "sum", *form, "--target", "sm_90").stdout for form in FORMS]
equal(len(set(code)), len(FORMS))
assert "f16" in code[-1]
assert "f16" not in code[-2]

for message, *words in [
    ("axis= needs shape=", "axis=0"),
    ("have no axis 2", "shape=4,4", "axis=2"),
    ("offsets: unknown type 'o.npy'", "offsets=o.npy"),
    (
        "offsets= is for arrays, so it does not go with list=",
        "offsets=i32",
        "list=true",
    ),
    ("takes neither lists nor offsets=", "each=true", "--target", "ipu-mk2"),
]:
    fails(message, "compile", "sum", *words)
