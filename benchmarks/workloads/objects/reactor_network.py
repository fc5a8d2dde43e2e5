"""Integrate a reaction network whose rate laws are callables, with concentrations in a dict."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Callable


@dataclass(frozen=True)
class Reaction:
    change: dict
    rate: Callable


def mass_action(state, temperature, *, reactants, prefactor, barrier):
    rate = prefactor * math.exp(-barrier / temperature)
    for name in reactants:
        rate *= state[name]
    return rate


def saturating(name, most, half):
    return lambda state, temperature: most * state[name] / (half + state[name])


def derivative(reactions, state, temperature):
    slope = dict.fromkeys(state, 0.0)
    for reaction in reactions:
        rate = reaction.rate(state, temperature)
        for name, coefficient in reaction.change.items():
            slope[name] += coefficient * rate
    return slope


def kernel(steps, dt):
    reactions = [
        Reaction({"A": -1, "B": -1, "C": 1}, partial(mass_action, reactants="AB", prefactor=9.0, barrier=900.0)),
        Reaction({"C": -1, "A": 1, "B": 1}, partial(mass_action, reactants="C", prefactor=2.0, barrier=1200.0)),
        Reaction({"C": -1, "D": 2}, saturating("C", 0.3, 0.5)),
        Reaction({"D": -1, "A": 0.5}, saturating("D", 0.1, 1.0)),
    ]
    state = {"A": 1.0, "B": 2.0, "C": 0.0, "D": 0.0}
    for step in range(steps):
        temperature = 300 + 20 * math.sin(step * dt)
        first = derivative(reactions, state, temperature)
        middle = {name: value + dt / 2 * first[name] for name, value in state.items()}
        for name, slope in derivative(reactions, middle, temperature).items():
            state[name] += dt * slope
    return state


def make_args(size):
    return {"small": 5, "large": 15_000}[size], 0.002
