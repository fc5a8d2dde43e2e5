"""Score random formulas, held as trees of node classes, against measurements."""

import math
import random
from abc import ABC, abstractmethod


class Node(ABC):
    @abstractmethod
    def evaluate(self, env): ...


class Constant(Node):
    def __init__(self, value):
        self.value = value

    def evaluate(self, env):
        return self.value


class Variable(Node):
    def __init__(self, name):
        self.name = name

    def evaluate(self, env):
        return env[self.name]


class Binary(Node):
    def __init__(self, left, right):
        self.left, self.right = left, right


class Add(Binary):
    def evaluate(self, env):
        return self.left.evaluate(env) + self.right.evaluate(env)


class Multiply(Binary):
    def evaluate(self, env):
        return self.left.evaluate(env) * self.right.evaluate(env)


class Apply(Node):
    def __init__(self, function, argument):
        self.function, self.argument = function, argument

    def evaluate(self, env):
        return self.function(self.argument.evaluate(env))


def grow(rnd, depth):
    if depth == 0:
        return Constant(rnd.uniform(-2, 2)) if rnd.random() < 0.4 else Variable(rnd.choice("xy"))
    if rnd.random() < 0.2:
        return Apply(rnd.choice([math.sin, math.tanh]), grow(rnd, depth - 1))
    return rnd.choice([Add, Multiply])(grow(rnd, depth - 1), grow(rnd, depth - 1))


def kernel(count, samples, seed):
    rnd = random.Random(seed)
    errors = []
    for _ in range(count):
        formula = grow(rnd, 4)
        errors.append(sum((formula.evaluate({"x": x, "y": y}) - z) ** 2 for x, y, z in samples))
    return min(errors), errors.index(min(errors))


def make_args(size):
    count, n = {"small": (2, 5), "large": (300, 200)}[size]
    rnd = random.Random(16)
    points = [(rnd.random(), rnd.random()) for _ in range(n)]
    return count, [(x, y, x * y + math.sin(x)) for x, y in points], 3
