"""Turns generated text into functions whose source seamjit can find."""

import itertools
import linecache
import math
import textwrap

import numpy as np

import seamjit

_serial = itertools.count()


def compile_source(source):
    """Compile a module's text under a new file name, which `linecache` knows."""
    filename = f"<generated-{next(_serial)}>"
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    return compile(source, filename, "exec", dont_inherit=True)


def run_module(code):
    """Run compiled text in fresh globals that hold `math` and `np`, and return them."""
    namespace = {"__name__": "generated", "math": math, "np": np}
    exec(code, namespace)
    return namespace


def jit_body(parameters, body):
    """Return the jitted function `def f(<parameters>): <body>`."""
    source = f"def f({parameters}):\n{textwrap.indent(textwrap.dedent(body), '    ')}\n"
    return seamjit.jit(run_module(compile_source(source))["f"])
