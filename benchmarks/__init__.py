"""Times seamjit beside plain Python and Numba. Start with run.py."""
