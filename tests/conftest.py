import random

import pytest

from tests.support.checks import warmup


def pytest_addoption(parser):
    parser.addoption(
        "--exhaustive",
        action="store_true",
        help="run every combination of operator and types, not a sample",
    )
    parser.addoption("--sample-seed", type=int, default=0, help="choose another sample")


def pytest_configure(config):
    config.addinivalue_line("markers", "default_warmup: compile when seamjit itself would")
    config.addinivalue_line(
        "markers", "sampled(names, rows, count): parametrize, on `count` rows unless --exhaustive"
    )


def pytest_generate_tests(metafunc):
    for mark in metafunc.definition.iter_markers("sampled"):
        names, rows, count = mark.args
        if not metafunc.config.getoption("exhaustive"):
            chooser = random.Random(metafunc.config.getoption("sample_seed"))
            rows = [rows[i] for i in sorted(chooser.sample(range(len(rows)), count))]
        metafunc.parametrize(names, rows)


@pytest.fixture(autouse=True)
def compile_at_once(request):
    """Tests run with no warm-up, unless they are marked `default_warmup`."""
    if request.node.get_closest_marker("default_warmup"):
        yield
    else:
        with warmup(0):
            yield
