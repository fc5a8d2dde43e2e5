"""Other people's packages under their own tests, with every function jitted."""
