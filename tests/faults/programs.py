"""Each function takes a number, and uses a different part of the runtime."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Box:
    item: object


def exits(n):
    total = 1
    for i in range(n):
        try:
            total += 100 // (i % 5)
        except ZeroDivisionError:
            total *= 3
    return total


def recursion(n):
    return 1 if n < 2 else n * recursion(n - 1)


def fallbacks(n):
    a = np.zeros(n)
    for i in range(n):
        a[i] = len(f"{i:x}") + len(str(a[:2]))
    return a.tolist()


def arrays(n):
    a = np.arange(n * 9000.0)
    a *= a + 1.5
    square = a[:25].reshape(5, 5)
    return np.sort(a[a < 99]).tolist(), (square @ square).max(), a.max()


def objects(n):
    table = {}
    for i in range(n):
        table[i % 3] = [Box([i]) for _ in range(12)]
    return sum(box.item[0] for box in table[0])


def threads(n):
    a = np.zeros(n * 50)
    for i in range(len(a)):
        a[i] = i * i % 7
    return a.max()


PROGRAMS = [exits, recursion, fallbacks, arrays, objects, threads]
