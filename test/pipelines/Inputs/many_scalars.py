"""Prints a kernel that returns each of its many scalar arguments."""

import sys

names = [f"s{i}" for i in range(int(sys.argv[1]))]
arguments = ", ".join(f"%{name}: f32" for name in names)
results = ", ".join(f"{name}: f32" for name in names)
values = ", ".join(f"%{name}" for name in names)
types = ", ".join("f32" for _ in names)
print(f"tally.kernel @many(%x: tensor<?xf32>, {arguments}) -> ({results}) {{")
print(f"  tally.return {values} : {types}\n}}")
