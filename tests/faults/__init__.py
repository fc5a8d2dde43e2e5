"""Runs programs while memory gives out. Run `python -m tests.faults --help`."""
