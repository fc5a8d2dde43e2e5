"""Compares CPython and seamjit on random programs. Run `python -m tests.fuzz --help`."""
