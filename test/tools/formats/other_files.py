# RUN: %python %s %t
"""What is not a tensor file is named as what it is, whatever it is called."""

import gzip
import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
from harness import equal, fails, parse_json, save, tally, write


def refused(message, contents):
    path = write("model.safetensors", contents)
    fails(f"{path}: {message}", "run", "sum", path)


with zipfile.ZipFile("model.pt", "w") as archive:
    archive.writestr("model/data.pkl", pickle.dumps({}))
np.savez("arrays.npz", x=np.ones(3))

refused("is a zip archive, as torch.save writes", Path("model.pt").read_bytes())
refused("is a NumPy .npz archive", Path("arrays.npz").read_bytes())
refused("is a zip archive", b"PK\3\4")
for protocol in range(6):
    for value in ({"weight": [1.0]}, [1.0], (1.0, 2), Path("a"), np.ones(3)):
        refused("is a Python pickle", pickle.dumps(value, protocol))
        refused("is a Python pickle", pickle.dumps(value, protocol)[:-1])
np.savez("empty.npz")
refused("is an empty .npz or zip archive", Path("empty.npz").read_bytes())
refused("is neither a .npy nor a .safetensors file", b"count,mean\n3,1.5\n")
refused(
    "is a Git LFS pointer, not the data; run `git lfs pull`",
    b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 548105171\n",
)
refused("is a web page, not the data", b"<!DOCTYPE html>\n<title>404</title>")
refused("is neither a .npy nor a .safetensors file", b"1.0, 2.0, 3.0\n")
refused("is neither a .npy nor a .safetensors file: it starts with zeros", bytes(100))
refused("is neither a .npy nor a .safetensors file", b'{"error":{"code": 404}}')
refused("is a web page, not the data", b"\n  <html>")
refused("is a GGUF model", b"GGUF\3\0\0\0" + bytes(16))
refused("is an HDF5 file", b"\x89HDF\r\n\x1a\n" + bytes(16))
refused("is compressed with gzip", gzip.compress(b"\x93NUMPY"))
refused(
    "is a shard index, which needs a name that ends in .json", b'{"weight_map": {}}'
)

fails("gone.npy: cannot read: No such file or directory", "run", "sum", "gone.npy")
fails(".: is a folder, not a file", "run", "sum", ".")
fails("/dev/null: is a device, not a file", "run", "sum", os.devnull)

# A pipe, as from `tally run sum <(zcat x.npy.gz)`.
reader, writer = os.pipe()
os.write(writer, Path(save("x.npy", [1, 2, 3])).read_bytes())
os.close(writer)
done = tally("run", "sum", f"/dev/fd/{reader}", "--json", pass_fds=[reader])
equal(parse_json(done.stdout)["results"], {"result": 6})
