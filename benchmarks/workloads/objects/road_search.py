"""A* routes and connected regions on a road map that is a dict of dicts."""

import heapq
import math
import random
from collections import defaultdict, deque


def route(roads, start, goal):
    frontier = [(0.0, start)]
    cost = {start: 0.0}
    came_from = {}
    while frontier:
        _, here = heapq.heappop(frontier)
        if here == goal:
            path = [here]
            while path[-1] in came_from:
                path.append(came_from[path[-1]])
            return cost[here], path[::-1]
        for there, length in roads[here].items():
            candidate = cost[here] + length
            if candidate < cost.get(there, math.inf):
                cost[there] = candidate
                came_from[there] = here
                heapq.heappush(frontier, (candidate + math.dist(there, goal), there))
    return math.inf, []


def kernel(roads, trips):
    seen, sizes = set(), []
    for origin in roads:
        if origin in seen:
            continue
        queue = deque([origin])
        seen.add(origin)
        size = 0
        while queue:
            size += 1
            for other in roads[queue.popleft()]:
                if other not in seen:
                    seen.add(other)
                    queue.append(other)
        sizes.append(size)
    return sorted(sizes), [route(roads, a, b) for a, b in trips]


def make_args(size):
    n, trips = {"small": (5, 2), "large": (70, 30)}[size]
    rnd = random.Random(12)
    roads = defaultdict(dict)
    for x in range(n):
        for y in range(n):
            for other in ((x + 1, y), (x, y + 1)):
                if rnd.random() < 0.8:
                    roads[x, y][other] = roads[other][x, y] = rnd.uniform(1, 2)
    places = list(roads)
    return dict(roads), [tuple(rnd.sample(places, 2)) for _ in range(trips)]
