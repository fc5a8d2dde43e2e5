"""Cells in a real Jupyter kernel."""

import pytest
from jupyter_client.manager import start_new_kernel

DEFINITION = """
@seamjit.jit
def total(n):
    result = 0.0
    for i in range(n):
        result += math.sqrt(helper(i)) * {factor}
    return result
"""
CHECK = "assert_native(total, 50); assert total(2) == {factor}"


@pytest.fixture(scope="module")
def run():
    manager, client = start_new_kernel(startup_timeout=120)

    def run_cell(cell):
        reply = client.execute_interactive(cell, timeout=120)["content"]
        assert reply["status"] == "ok", "\n".join(reply["traceback"])

    try:
        run_cell("import asyncio, math, seamjit\nfrom seamjit.testing import assert_native")
        run_cell("def helper(i):\n    return i * i")
        yield run_cell
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.mark.parametrize(
    ("factor", "before"),
    list(
        enumerate(
            ["", "import math", "%env A=1\n!true", "await asyncio.sleep(0)", "%%time", "%%capture"]
        )
    ),
)
def test_a_cell_runs_natively_and_again_after_an_edit(run, factor, before):
    for each in factor, factor, factor + 10:
        run(before + DEFINITION.format(factor=each))
        run(CHECK.format(factor=each))


def test_a_notebook_sends_its_functions_to_dask(run):
    run("await asyncio.sleep(0)\nimport math" + DEFINITION.format(factor=3))
    run("""
from dask.distributed import Client
with Client(n_workers=1, host="127.0.0.1", dashboard_address=None) as client:
    client.submit(assert_native, total, 50).result()
    assert client.submit(total, 2).result() == 3
    assert client.submit(lambda: total.stats().native_entries).result() > 0
""")
