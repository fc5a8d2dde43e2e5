"""The classes and helpers that object programs use. They are made once, so programs stay small."""

import collections
import dataclasses
import enum
import typing
import weakref

log = []


class Body:
    scale = 2

    def __init__(self, x, n=1):
        self.x = x
        self.n = n
        self.link = self if n == 3 else None

    def energy(self, bias=0.5):
        return self.x * 0.5 + self.scale + bias

    def step(self, dx):
        self.x += dx
        self.n += 1
        return self

    @property
    def twice(self):
        return self.x * 2

    @twice.setter
    def twice(self, value):
        self.x = value / 2

    @classmethod
    def make(cls, x):
        return cls(x, 2)

    @staticmethod
    def clip(x):
        return min(x, 4)


class Heavy(Body):
    scale = 3.5

    def __init__(self, x, n=1):
        self.mass = 2.0
        super().__init__(x + 1, n)

    def energy(self, bias=1):
        return super().energy(bias) * self.mass


class Twin(Body):
    def step(self, dx):
        self.x -= dx
        return Twin(self.x)


class Lazy(Body):
    def __getattr__(self, name):
        log.append(name)
        return 7


class Watched(Body):
    def __setattr__(self, name, value):
        log.append(name)
        super().__setattr__(name, value)


class Logged:
    def __get__(self, instance, owner):
        log.append("get")
        return self if instance is None else instance.__dict__.get("hidden", 0.25)

    def __set__(self, instance, value):
        instance.__dict__["hidden"] = value


class Described(Body):
    x = Logged()


class Slotted:
    __slots__ = ("x", "n")

    def __init__(self, x, n):
        self.x, self.n = x, n


@dataclasses.dataclass
class Data:
    x: float
    n: int = 1


@dataclasses.dataclass(frozen=True, order=True)
class Frozen:
    x: float
    n: int = 1


@dataclasses.dataclass(slots=True)
class Compact:
    x: float
    n: int = 1

    def __post_init__(self):
        self.n &= 15


Pair = collections.namedtuple("Pair", "x n")


class Typed(typing.NamedTuple):
    x: float
    n: int = 4


class Colour(enum.Enum):
    RED = 0
    GREEN = 1
    BLUE = 2


class Level(enum.IntEnum):
    LOW = 0
    HIGH = 1


class Vec:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        if not isinstance(other, Vec):
            return NotImplemented
        return Vec(self.x + other.x, self.y + other.y)

    def __isub__(self, other):
        self.x -= other.x
        return self

    def __mul__(self, factor):
        return Vec(self.x * factor, self.y * factor)

    __rmul__ = __mul__

    def __neg__(self):
        return Vec(-self.x, -self.y)

    def __abs__(self):
        return abs(self.x) + abs(self.y)

    def __eq__(self, other):
        return self.x == other.x if isinstance(other, Vec) else NotImplemented

    def __lt__(self, other):
        return self.x < other.x

    def __bool__(self):
        return bool(self.x > 0)

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return (self.x, self.y)[index]

    def __setitem__(self, index, value):
        self.y = value + index

    def __contains__(self, value):
        return int(value > self.x)


class SubVec(Vec):
    def __radd__(self, other):
        log.append("radd")
        return self if self.x > 2 else NotImplemented

    def __gt__(self, other):
        log.append("gt")
        return NotImplemented


class Shift:
    def __radd__(self, other):
        return Vec(other.x + 1, other.y)


class Mortal:
    def __init__(self, x, farewell=None):
        self.x, self.farewell = x, farewell

    def __del__(self):
        log.append(("del", self.x))
        if self.farewell is not None:
            self.farewell(1)


class Caller:
    def __init__(self, action):
        self.action, self.calls = action, 0

    def __call__(self, x):
        self.calls += 1
        return self.action(x)

    def method(self, x):
        return self.action(x) + 1


class LoudList(list):
    def __getitem__(self, index):
        log.append("item")
        return super().__getitem__(index)


class LoudDict(dict):
    def __missing__(self, key):
        log.append("missing")
        return 1


def watch(target, references):
    """Log the death of `target`, for as long as `references` lives."""
    references.append(weakref.ref(target, lambda _: log.append("gone")))
    return target


def apply(action, x, bias=0):
    return action(x) + bias


def halve(x):
    return x / 2


def lighter(self, bias=2):
    return self.x - bias


def count_up(limit, step=1):
    i = 0
    while i < limit:
        yield i
        i += step


def guarded(items):
    try:
        for item in items:
            if item > 6:
                return
            yield item
    finally:
        log.append("closed")


def chained(items):
    yield 1
    yield from items


_ORIGINALS = {cls: dict(vars(cls)) for cls in (Body, Heavy, Vec, Data)}


def undo_patches():
    for cls, original in _ORIGINALS.items():
        if vars(cls) == original:
            continue
        for name in vars(cls).keys() - original.keys():
            delattr(cls, name)
        for name, value in original.items():
            if vars(cls).get(name) is not value:
                setattr(cls, name, value)
