"""Small programs that must behave the same with and without seamjit.

Each `case_*(jit)` is run with the identity and with `seamjit.jit`. Its result, output, warnings
and exception are compared. `case.rtol` allows for rounding, and `case.native = True` demands that
machine code runs when there is no warm-up.
"""
