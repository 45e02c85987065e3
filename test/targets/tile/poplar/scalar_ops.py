# RUN: %python %s %t
# Every scalar op on every type of the machine, on all pairs of awkward values.
import itertools
from pathlib import Path

import numpy as np
from harness import DTYPES
from runner import Program, noise

ROOMY = "ipu<tiles = 2, workers = 6, memory = 1048576, reserve = 4096>"
WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "f16": 16, "f32": 32}
# Of the results of these, no bit is free.
MOVES = ("arith.select", "arith.bitcast", "arith.constant")


def is_float(t):
    return t.startswith("f")


def float_ops(t):
    for name in ["absf", "sqrt", "floor", "ceil", "trunc", "roundeven"]:
        yield f"math.{name} %a : {t}", t
    for name in ["exp", "log", "tanh", "rsqrt"]:
        yield f"math.{name} %a : {t}", t
    for name in ["isnan", "isinf", "isfinite"]:
        yield f"math.{name} %a : {t}", "i1"
    for name in ["addf", "subf", "mulf", "divf", "maximumf", "minimumf"]:
        yield f"arith.{name} %a, %b : {t}", t
    for order, test in itertools.product("ou", ["eq", "ne", "gt", "ge", "lt", "le"]):
        yield f"arith.cmpf {order}{test}, %a, %b : {t}", "i1"
    for predicate in ["false", "ord", "uno", "true"]:
        yield f"arith.cmpf {predicate}, %a, %b : {t}", "i1"
    yield f"arith.negf %a : {t}", t
    yield f"tally.canonical_nan %a : {t}", t
    yield f"math.copysign %a, %b : {t}", t
    yield f"math.fma %a, %b, %c : {t}", t
    if t == "f16":
        patterns = ["0x8000", "0x0001", "0x3555", "0xFC00", "0x7C01"]
    else:
        patterns = [
            "0x80000000",
            "0x00000001",
            "0x4B3EAAAB",
            "0xFF800000",
            "0x7F800001",
        ]
    for bits in patterns:
        yield f"arith.constant {bits} : {t}", t


def integer_ops(t):
    yield f"math.absi %a : {t}", t
    for name in [
        "add",
        "sub",
        "mul",
        "and",
        "or",
        "xor",
        "maxs",
        "maxu",
        "mins",
        "minu",
    ]:
        yield f"arith.{name}i %a, %b : {t}", t
    for sign, test in itertools.product("su", ["lt", "le", "gt", "ge"]):
        yield f"arith.cmpi {sign}{test}, %a, %b : {t}", "i1"
    for predicate in ["eq", "ne"]:
        yield f"arith.cmpi {predicate}, %a, %b : {t}", "i1"
    if t == "i1":
        return
    for name, sign in itertools.product(["div", "rem", "shl", "shr"], ["", "unsigned"]):
        yield f"tally.{name} {sign} %a, %b : {t}", t
    # A literal must not bring a type of its own.
    for name in ["tally.shl", "tally.shr", "tally.div", "arith.muli", "arith.maxsi"]:
        yield f"{name} %minus_five, %b : {t}", t
        yield f"{name} %a, %minus_five : {t}", t


def conversions(t):
    for to, width in WIDTHS.items():
        names = ["tally.cast"]
        if not (is_float(t) and is_float(to)):
            names.append("tally.cast unsigned")
        if is_float(to):
            names.append("tally.cast saturate")
        if width == WIDTHS[t]:
            names.append("arith.bitcast")
        elif is_float(t) and is_float(to):
            names.append("arith.extf" if width > WIDTHS[t] else "arith.truncf")
        elif not is_float(t) and not is_float(to):
            names += (
                ["arith.extsi", "arith.extui"]
                if width > WIDTHS[t]
                else ["arith.trunci"]
            )
        for name in names:
            yield f"{name} %a : {t} to {to}", to


def kernel_text(t, ops):
    rows = [f"tensor<?x{result}>" for _, result in ops]
    numbers = range(len(ops))
    lines = [f"%r{i} = {op}" for i, (op, _) in enumerate(ops)]
    if not is_float(t) and t != "i1":
        lines.insert(0, f"%minus_five = arith.constant -5 : {t}")
    body = "\n".join(lines)
    row = f"tensor<?x{t}>"
    return f"""
tally.kernel @ops(%x: {row}, %y: {row}, %z: {row}, %mask: tensor<?xi1>)
    -> ({", ".join(f"r{i}: {rows[i]}" for i in numbers)}) {{
  %all:{len(ops)} = tally.map (%a = %x : {row}, %b = %y : {row}, %c = %z : {row},
      %take = %mask : tensor<?xi1>) -> ({", ".join(rows)}) {{
    {body}
    tally.yield {", ".join(f"%r{i}" for i in numbers)}
        : {", ".join(result for _, result in ops)}
  }}
  tally.return {", ".join(f"%all#{i}" for i in numbers)} : {", ".join(rows)}
}}"""


def awkward_values(name):
    dtype = DTYPES[name]
    if name == "bool":
        return np.array([False, True])
    if not is_float(name):
        top, width = np.iinfo(dtype).max, WIDTHS[name]
        sizes = [0, 1, 2, 5, width - 1, width, top // 3, top - 1, top]
        return np.array([*sizes, *(-1 - size for size in sizes)], dtype)
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 1 + info.eps, 2.5, 3.5]
    sizes += [128, 255.5, 32768, info.max, np.inf, np.nan]
    if name == "f32":
        sizes += [65520, 2.0**31, 2.0**32, 2.0**63, 2.0**64]
    sizes = np.array(sizes, dtype)
    signalling = (np.array([np.inf], dtype).view(f"u{info.bits // 8}") + 1).view(dtype)
    return np.concatenate([sizes, -sizes, signalling])


for t in WIDTHS:
    ops = [*(float_ops if is_float(t) else integer_ops)(t), *conversions(t)]
    ops.append((f"arith.select %take, %a, %b : {t}", t))
    Path(f"{t}.mlir").write_text(kernel_text(t, ops))

    name = "bool" if t == "i1" else t
    values = awkward_values(name)
    a = np.concatenate([np.repeat(values, values.size), noise(301, name, seed=1)])
    b = np.concatenate([np.tile(values, values.size), noise(301, name, seed=2)])
    computed = [f"r{i}" for i, (op, _) in enumerate(ops) if not op.startswith(MOVES)]
    found = Program(f"{t}.mlir", a.size, machine=ROOMY).differences(
        a, b, noise(a.size, name), noise(a.size, "bool"), computed_nans=computed
    )
    assert not found, {ops[int(result[1:])][0]: pair for result, pair in found.items()}
