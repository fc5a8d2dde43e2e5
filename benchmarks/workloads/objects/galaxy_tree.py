"""Barnes-Hut forces from a quadtree of objects."""

import math
import random


class Cell:
    __slots__ = ("x", "y", "half", "mass", "mx", "my", "star", "children")

    def __init__(self, x, y, half):
        self.x, self.y, self.half = x, y, half
        self.mass = self.mx = self.my = 0.0
        self.star = None
        self.children = None

    def child_for(self, star):
        return self.children[(star[0] > self.x) + 2 * (star[1] > self.y)]

    def insert(self, star):
        if self.mass == 0:
            self.star = star
        else:
            if self.children is None:
                h = self.half / 2
                self.children = [
                    Cell(self.x + dx, self.y + dy, h) for dy in (-h, h) for dx in (-h, h)
                ]
                self.child_for(self.star).insert(self.star)
                self.star = None
            self.child_for(star).insert(star)
        x, y, mass = star
        self.mass += mass
        self.mx += mass * x
        self.my += mass * y

    def pull(self, star, theta):
        if self.mass == 0 or self.star is star:
            return 0.0, 0.0
        dx, dy = self.mx / self.mass - star[0], self.my / self.mass - star[1]
        distance = math.sqrt(dx * dx + dy * dy + 1e-6)
        if self.children is None or 2 * self.half < theta * distance:
            strength = self.mass / (distance * distance * distance)
            return strength * dx, strength * dy
        ax = ay = 0.0
        for child in self.children:
            fx, fy = child.pull(star, theta)
            ax += fx
            ay += fy
        return ax, ay


def kernel(stars, theta):
    root = Cell(0.0, 0.0, 8.0)
    for star in stars:
        root.insert(star)
    return [root.pull(star, theta) for star in stars]


def make_args(size):
    rnd = random.Random(13)
    n = {"small": 10, "large": 2000}[size]
    return [(rnd.gauss(0, 1), rnd.gauss(0, 1), rnd.uniform(0.5, 2)) for _ in range(n)], 0.6
