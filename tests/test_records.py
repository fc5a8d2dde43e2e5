"""Structured arrays: records are views, and their fields are native."""

import gc
import weakref

import numpy as np
import pytest

from seamjit import _core, jit
from seamjit.testing._compare import difference
from tests.support.checks import assert_agrees, assert_compiled, assert_native
from tests.support.forcing import force_each_exit, forcible_checks
from tests.support.sources import jit_body

FIELDS = [
    ("id", "i1"),
    ("x", "f8"),
    ("size", "i4"),
    ("pos", "f8", 3),
    ("grid", "f4", (2, 2)),
    ("z", "c16"),
    ("on", "?"),
    ("inner", [("u", "i2"), ("v", "f8")]),
    ("wheels", [("spin", "f4")], 2),
    ("label", "S3"),
]
ALIGNED = np.dtype(FIELDS, align=True)
PACKED = np.dtype(FIELDS)
BODY = _core.record_dtype("Body", ALIGNED)


def bodies(dtype=ALIGNED, count=7):
    a = np.zeros(count, dtype)
    inner, wheels = a["inner"], a["wheels"]
    columns = [a[name] for name in dtype.names[:7]] + [inner["u"], inner["v"], wheels["spin"]]
    for first, column in enumerate(columns):
        column[...] = np.arange(column.size).reshape(column.shape) + first
    return a


def pairs():
    return np.array([(1.0, 2.0), (3.0, 4.0), (5.0, 6.0)], [("x", "f8"), ("y", "f8")])


@pytest.mark.parametrize("dtype", [ALIGNED, PACKED, BODY], ids=["aligned", "packed", "class"])
@pytest.mark.parametrize(
    "body",
    [
        "return len(a), a[1], a[-1], a[1:6:2], a[::-1][2], a[3:3]",
        "r = a[2]\nreturn r['id'], r['x'], r['z'], r['on'], r['pos'], r['grid'], r['inner']",
        "return a['x'], a['pos'], a['grid'], a['inner'], a['inner']['v'], a[1]['wheels']",
        "for r in a:\n r['x'] += r['size'] * 0.5\n r['on'] = r['id'] > 2\n r['z'] *= 2",
        "for i, (r, s) in enumerate(zip(a, a[1:])):\n s['x'] = r['x'] + i",
        "for i in range(len(a)):\n a['x'][i] += a[i]['pos'][1] + a['grid'][i, 1, 0]",
        "for r in a:\n r['inner']['v'] -= r['inner']['u']\n r['wheels'][1]['spin'] = 2",
        "r = a[0]\nbefore = r['x']\na['x'][0] = 9\nreturn before, r['x']",
        "r = a[0]\nfor s in a:\n if s['x'] > r['x']:\n  r = s\nr['size'] = -1\nreturn r",
        "total = 0.0\nfor x in a['x']:\n total += x\nreturn total",
    ],
)
def test_elements_are_native(body, dtype):
    f = jit_body("a", body)
    assert_native(f, bodies(dtype))
    assert_native(f, bodies(dtype, 15)[::-2])


@pytest.mark.parametrize(
    "body",
    [
        "a['x'] = 2",
        "a['x'] = a['size']",
        "a['x'] += a['inner']['v'] * 2",
        "a['x'] = a['x'][::-1]",
        "a['pos'] = v",
        "for r in a:\n r['pos'] += v * r['x']",
        "a[1]['grid'] = 3",
        "return (a['pos'] * v).sum(axis=1), a['grid'] + 1, a['x'].max()",
        "return a['pos'] @ v, a['z'] @ a['z'], np.sort(a['x']), np.cumsum(a['x'])",
    ],
)
def test_whole_fields_are_native_where_aligned(body):
    f = jit_body("a, v", body)
    v = np.array([1.0, 2.0, 4.0])
    assert_native(f, bodies(), v)
    assert_compiled(f, bodies(PACKED), v)
    shifted = np.zeros(7 * ALIGNED.itemsize + 1, np.uint8)[1:].view(ALIGNED)
    shifted[:] = bodies()
    assert_compiled(f, shifted, v)


@pytest.mark.parametrize(
    "statement",
    [
        "a[7]",
        "a[True]",
        "a['missing']",
        "a[0]['missing']",
        "a[0][1]",
        "len(a[0])",
        "a[0]['label']",
        "a[['x', 'id']]",
        "a[0].x",
        "a[0].size",
        "a.size",
        "not a[:1]",
        "not a",
        "a[0]['id'] = 300",
        "a[0]['size'] = np.nan",
        "a[0]['x'] = 1j",
        "a[0]['pos'] = a['x']",
        "a[0] = a[1]",
        "a[0]['inner'] = (1, 2)",
    ],
)
def test_the_rest_is_as_in_numpy(statement):
    last = statement if " = " in statement else f"return {statement}"
    assert_compiled(jit_body("a", f"a[1]['x'] += 1\n{last}"), bodies())


@pytest.mark.parametrize(
    "dtype",
    [
        [("x", ">f8")],
        [("x", "f2")],
        [("x", "O")],
        [(("title", "x"), "f8")],
        (np.record, [("x", "f8")]),
        np.dtype([("x", "f8")], metadata={"unit": "m"}),
    ],
)
def test_other_dtypes_are_not_mistaken_for_a_native_one(dtype):
    f = jit_body("a", "a[1]['x'] += 1\nreturn a[1]['x'], a[1:].dtype.metadata, a[1:].dtype.descr")
    assert_compiled(f, np.ones(3, [("x", "f8")]))
    for _ in range(3):
        assert_agrees(f, np.ones(3, dtype))


def test_read_only_records_stay_so():
    a = bodies()
    a.flags.writeable = False
    for statement in ("a[0]['x'] = 1", "a['x'] = 1", "a[0]['pos'][0] = 1"):
        f = jit_body("a", statement)
        assert_native(f, bodies())
        assert_compiled(f, a)
    f = jit_body("a", "return a[0], a[1:], a[0]['pos']")
    assert_native(f, a)
    assert not any(view.flags.writeable for view in f(a))


def test_a_returned_record_is_a_view_that_keeps_its_array():
    f = jit_body("a", "return a[1:][1]")
    assert_native(f, bodies())
    a = bodies()
    record, alive = f(a), weakref.ref(a)
    record["x"] = -1
    assert a["x"][2] == -1
    assert record.dtype is a.dtype
    del a
    gc.collect()
    assert alive() is not None
    del record
    assert alive() is None


def test_a_record_argument_keeps_its_identity_and_may_overlap_an_array():
    f = jit_body("r, x", "x[0] = 1.0\nr['x'] = 2.0\nreturn x[0], r, r['pos'], r['inner']")
    a = bodies()
    for x, want in [(np.zeros(3), 1), (a["x"], 2)] * 3:
        record = a[0]
        got = f(record, x)
        assert got[0] == want
        assert got[1] is record
        assert np.shares_memory(got[2], a)
        assert got[3] == a[0]["inner"]
    assert_native(f, a[0], np.zeros(3))


def test_a_record_that_owns_its_memory():
    f = jit_body("r", "r['x'] = 5.0\nreturn r['x']")
    assert_native(f, pairs()[0])
    for _ in range(3):
        assert f(pairs()[0].copy()) == f.__wrapped__(pairs()[0].copy())


def test_equal_dtypes_share_their_code():
    f = jit_body("a", "return a[1]['x']")
    assert_native(f, bodies())
    compilations = f.stats().compilations
    for _ in range(20):
        assert_native(f, bodies(np.dtype(FIELDS, align=True)))
    assert f.stats().compilations == compilations


@pytest.mark.parametrize(
    "change",
    [
        "a.dtype.names = ('y', 'x')",
        "setattr(r.dtype, 'names', ('y', 'x'))",
        "a.dtype = [('y', 'f8'), ('x', 'f8')]",
        "a.dtype = [('x', 'i8'), ('y', 'f8')]",
        "setattr(a, 'dtype', [('y', 'f8'), ('x', 'f8')])",
        "a.shape = (3, 1)",
        "a.flags.writeable = False",
    ],
)
def test_python_may_change_the_array_meanwhile(change):
    f = jit_body("a", f"r = a[1]\ns = a[1:]\n{change}\nreturn r['x'], s['x'], a[2]['x']")
    for _ in range(4):
        assert difference(f.__wrapped__(pairs()), f(pairs())) is None
    assert f.stats().native_entries


def test_fields_may_be_renamed_between_calls():
    f = jit_body("a", "return a[0]['p']['x']")
    a = np.array([((1.0, 2.0),)], [("p", pairs().dtype)])
    assert_native(f, a)
    a.dtype["p"].names = ("y", "x")
    assert_native(f, a)
    assert f(a) == 2


def test_every_exit_rebuilds_the_records():
    body = "for i, r in enumerate(a[1:]):\n r['x'] += a[i]['x']\n r['pos'] *= 2\nreturn a"
    with forcible_checks():
        f = jit_body("a", body)
        assert_native(f, bodies())
        results = [got for _, got in force_each_exit(lambda: f(bodies()))]
    assert len(results) > 1
    assert all(difference(f.__wrapped__(bodies()), got) is None for got in results)


@pytest.mark.default_warmup
def test_a_hot_loop_is_entered_midway():
    f = jit_body("a", "for r in a:\n r['x'] += r['size']\nreturn r")
    assert_compiled(f, bodies(count=50_000))


def test_fields_are_attributes_of_a_record_class():
    @jit
    def advance(a):
        for p in a:
            p.x += p.size
            p.size = 3
            p.pos += p.x
        return a[0].size

    assert_native(advance, bodies(BODY))
    assert advance(bodies(BODY)) == 3
    assert type(bodies(BODY)[0]).__name__ == "Body"
    assert repr(BODY) == repr(np.dtype((BODY.type, ALIGNED)))


def test_a_field_may_have_any_of_voids_names():
    dtype = _core.record_dtype("Odd", np.dtype([("T", "f8"), ("real", "i8"), ("dtype", "f8")]))
    f = jit_body("a", "p = a[0]\np.T = 2\np.real += 4\nreturn p.T, p.real, p.dtype")
    assert_native(f, np.ones(1, dtype))
    assert f(np.ones(1, dtype)) == (2, 5, 1)


def test_a_record_class_is_closed():
    record = bodies(BODY)[0]
    with pytest.raises(AttributeError, match="speed"):
        jit_body("p", "p.speed = 1")(record)
    with pytest.raises(AttributeError, match="cannot delete the field 'x'"):
        del record.x
    with pytest.raises(TypeError, match="immutable"):
        BODY.type.x = 1
    with pytest.raises(TypeError, match="Bad needs a structured dtype"):
        _core.record_dtype("Bad", np.dtype("f8"))
    with pytest.raises(ValueError, match="'__class__' is reserved"):
        _core.record_dtype("Bad", np.dtype([("__class__", "f8")]))
