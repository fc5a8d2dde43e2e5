"""Most likely path of a hidden Markov model through a sequence of symbols."""

import numpy as np


def kernel(symbols, log_start, log_transition, log_emission):
    n_steps, n_states = len(symbols), len(log_start)
    score = np.empty((n_steps, n_states))
    came_from = np.zeros((n_steps, n_states), dtype=np.int16)
    for state in range(n_states):
        score[0, state] = log_start[state] + log_emission[state, symbols[0]]
    for t in range(1, n_steps):
        for state in range(n_states):
            best, best_previous = -np.inf, 0
            for previous, so_far in enumerate(score[t - 1]):
                candidate = so_far + log_transition[previous, state]
                if candidate > best:
                    best, best_previous = candidate, previous
            score[t, state] = best + log_emission[state, symbols[t]]
            came_from[t, state] = best_previous
    path = np.empty(n_steps, dtype=np.int64)
    path[-1] = np.argmax(score[-1])
    for t in range(n_steps - 1, 0, -1):
        path[t - 1] = came_from[t, path[t]]
    return path, score[-1, path[-1]]


def make_args(size):
    n, states = {"small": (10, 5), "large": (4000, 14)}[size]
    rng = np.random.default_rng(202)
    start, transition = rng.dirichlet(np.ones(states)), rng.dirichlet(np.ones(states), states)
    emission = rng.dirichlet(np.ones(20), states)
    return rng.integers(0, 20, n), np.log(start), np.log(transition), np.log(emission)
