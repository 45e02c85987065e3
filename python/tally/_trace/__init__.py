"""`@tally.kernel`, which runs a Python function on the C++ builder's values."""
