"""Prints a kernel with so many f32 sums and fp8 maxima. Usage: SUMS MAXIMA"""

import sys

fields = [("%x", "f32", "addf")] * int(sys.argv[1])
fields += [("%y init(%least)", "f8E4M3FN", "maximumf")] * int(sys.argv[2])

results = ", ".join(f"r{i}: {dtype}" for i, (_, dtype, _) in enumerate(fields))
print("tally.kernel @wide(%x: tensor<?xf32>, %y: tensor<?xf8E4M3FN>,")
print(f"    %least: f8E4M3FN) -> ({results}) {{")
for i, (operands, dtype, join) in enumerate(fields):
    print(f"%r{i} = tally.reduce {operands} : tensor<?x{dtype}> {{")
    print(f"^bb0(%a: {dtype}, %b: {dtype}):")
    print(f"  %c = arith.{join} %a, %b : {dtype}")
    print(f"  tally.yield %c : {dtype}\n}}")
values = ", ".join(f"%r{i}" for i in range(len(fields)))
print(f"tally.return {values} : {', '.join(dtype for _, dtype, _ in fields)}\n}}")
