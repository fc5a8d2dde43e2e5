"""CPython's own language tests, with every test function jitted."""
