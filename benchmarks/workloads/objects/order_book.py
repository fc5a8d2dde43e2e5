"""Match a stream of orders in a limit order book."""

import bisect
import random
from collections import deque
from typing import NamedTuple


class Order(NamedTuple):
    side: str
    price: int
    size: int


class Side:
    def __init__(self, sign):
        self.sign = sign
        self.prices = []
        self.levels = {}

    def __bool__(self):
        return bool(self.prices)

    @property
    def best(self):
        return self.sign * self.prices[-1]

    def add(self, price, size):
        if price not in self.levels:
            self.levels[price] = deque()
            bisect.insort(self.prices, self.sign * price)
        self.levels[price].append([size])

    def take(self, wanted):
        price = self.best
        queue = self.levels[price]
        filled = min(wanted, queue[0][0])
        queue[0][0] -= filled
        if queue[0][0] == 0:
            queue.popleft()
            if not queue:
                del self.levels[price]
                self.prices.pop()
        return price, filled


def kernel(orders):
    book = {"buy": Side(1), "sell": Side(-1)}
    volume = turnover = 0
    for order in orders:
        own = book[order.side]
        other = book["sell" if order.side == "buy" else "buy"]
        left = order.size
        while left and other and own.sign * (order.price - other.best) >= 0:
            price, filled = other.take(left)
            left -= filled
            volume += filled
            turnover += filled * price
        if left:
            own.add(order.price, left)
    return volume, turnover / max(volume, 1), [len(side.levels) for side in book.values()]


def make_args(size):
    rnd = random.Random(17)
    return (
        [
            Order(rnd.choice(["buy", "sell"]), round(rnd.gauss(1000, 8)), rnd.randint(1, 50))
            for _ in range({"small": 20, "large": 80_000}[size])
        ],
    )
