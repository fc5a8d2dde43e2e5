"""Hashes, generators and modular arithmetic past 64 bits, and ints of any size."""

import math
import random

import numpy as np
import pytest

import seamjit
from tests.support.checks import assert_agrees, assert_native, assert_stays_compiled, warmup

MASK64 = 2**64 - 1
MASK128 = 2**128 - 1
MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645


@pytest.fixture(autouse=True)
def compile_early():
    with warmup(50):
        yield


def fnv(n):
    h = 0xCBF29CE484222325
    for i in range(n):
        h = ((h ^ (i & 255)) * 0x100000001B3) % 2**64
    return h


def splitmix(n):
    state, total = 1, 0.0
    for _ in range(n):
        state = (state + 0x9E3779B97F4A7C15) & MASK64
        z = ((state ^ (state >> 30)) * 0xBF58476D1CE4E5B9) & MASK64
        z = ((z ^ (z >> 27)) * 0x94D049BB133111EB) & MASK64
        total += ((z ^ (z >> 31)) >> 11) / 2**53
    return total


def rotate(x, k):
    return ((x << k) | (x >> (64 - k))) & MASK64


def xoshiro(n):
    a, b, total = 0x9E3779B97F4A7C15, 2, 0
    for _ in range(n):
        total ^= rotate(a * 5 & MASK64, 7) * 9 & MASK64
        b ^= a
        a, b = rotate(a, 24) ^ b ^ (b << 16) & MASK64, rotate(b, 37)
    return total


def unit_interval(n):
    x, total = 88172645463325252, 0.0
    for _ in range(n):
        x ^= (x << 13) & MASK64
        x ^= x >> 7
        x ^= (x << 17) & MASK64
        total += x / 2**64
    return total


def polynomial(n):
    h = 0
    for i in range(n):
        h = (h * 0xF23456789ABCDEF1 + i) % (2**64 - 59)
    return h


def long_modulus(n):
    h = 3
    for i in range(n):
        h = (h * h + i) % (2**127 - 1)
    return h


def pcg64(n):
    state, total = 42, 0
    for _ in range(n):
        state = (state * MULTIPLIER + 0xDA3E39CB94B95BDB) & MASK128
        x, turn = ((state >> 64) ^ state) & MASK64, state >> 122
        total ^= (x >> turn | x << (-turn & 63)) & MASK64
    return total, state


def lehmer(n):
    state, total = 12345, 0
    for _ in range(n):
        state = state * 0xDA942042E4DD58B5 % 2**128
        total += (state >> 64).bit_count()
    return total


def fermat(n):
    count = 0
    for i in range(n // 50):
        candidate = 2**63 + 2 * i + 1
        count += pow(2, candidate - 1, candidate) == 1
    return count


def rho(n):
    x, y, total = 2, 2, 0
    m = 18446743979220271189
    for _ in range(n):
        x = (x * x + 1) % m
        y = (y * y + 3) % m
        total += math.gcd(abs(x - y), m) + math.isqrt(x) % 3 + y.bit_length()
    return total


def fibonacci(n):
    a, b, digits = 0, 1, 0
    for _ in range(n):
        a, b = b, a + b
        digits += a % 10
    return a, digits


def factorial(n):
    product = 1
    for i in range(1, n):
        product *= i
    return product


def lucas_lehmer(n):
    s, m = 4, 2**521 - 1
    for _ in range(n):
        s = (s * s - 2) % m
    return s


def collatz(n):
    x, steps = 2**200 + n, 0
    while x != 1:
        x = 3 * x + 1 if x & 1 else x >> 1
        steps += 1
    return steps


@pytest.mark.parametrize(
    "function",
    [fnv, splitmix, xoshiro, unit_interval, polynomial, long_modulus, pcg64, lehmer, fermat, rho],
)
def test_stays_native(function):
    assert_native(seamjit.jit(function), 1000)


@pytest.mark.parametrize("function", [fibonacci, factorial, lucas_lehmer, collatz])
def test_big_integers_take_no_exit(function):
    with warmup(0):
        assert_stays_compiled(seamjit.jit(function), 500)


def number_theory(a, b, m):
    return (a * b + b) % m, pow(a, abs(b), m), math.gcd(a, b), math.isqrt(abs(a)), a.bit_length()


def any_size(a, b, m):
    return a + b, a - b, a < b, a == b, a >> 64, a % 97, (a ^ b) & MASK128, a * b % 2**100, a | m


@pytest.mark.parametrize(("function", "sizes"), [(number_theory, 127), (any_size, 200)])
def test_operands_of_every_size(function, sizes):
    jitted, rng = seamjit.jit(function), random.Random(0)

    def number():
        top = 1 << rng.choice([63, 64, 65, sizes, sizes, rng.randint(2, sizes)])
        return rng.choice([top - 1, top - 2, top // 2, rng.randrange(1, top)])

    for _ in range(4000):
        arguments = number() * rng.choice([1, 1, -1]), number() * rng.choice([1, -1]), number()
        assert jitted(*arguments) == function(*arguments), arguments
    assert jitted.stats().native_entries > 2000
    for odd in [(3, 4, 0), (3, 4, -5), (-(2**127), 0, 1), (True, 2, 3), (np.int64(3), 2, 5)]:
        assert_agrees(jitted, *odd)
