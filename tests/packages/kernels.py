"""Time QuantEcon's warm kernels under Numba, or with seamjit in its place."""

import argparse
import time

import numpy as np


def kernels():
    import quantecon as qe
    from quantecon import game_theory, optimize

    rng = np.random.default_rng(0)
    chain = qe.markov.random_markov_chain(300, random_state=rng)
    game = game_theory.random_game((150, 150), random_state=rng)
    small_game = game_theory.random_game((7, 7), random_state=rng)
    constraints, costs = rng.random((150, 200)), rng.random(200)
    incomes = rng.lognormal(size=3000)
    problem = qe.markov.random_discrete_dp(2000, 20, 0.95, k=5, sparse=True, random_state=rng)

    from numba import njit

    @njit
    def rosenbrock(x):
        return -np.sum(100 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2)

    @njit
    def kepler(x, mean):
        return x - 0.5 * np.sin(x) - mean

    @njit
    def anomalies(means):
        roots = np.empty_like(means)
        for i in range(len(means)):
            roots[i] = optimize.brentq(kepler, -1.0, 8.0, args=(means[i],)).root
        return roots

    return {
        "gth_solve, 300 states": lambda: qe.markov.gth_solve(chain.P),
        "simulate, 500,000 steps": lambda: chain.simulate(500_000, init=0, random_state=0),
        "lemke_howson, 150 x 150": lambda: game_theory.lemke_howson(game),
        "support_enumeration, 7 x 7": lambda: game_theory.support_enumeration(small_game),
        "linprog_simplex, 150 x 200": lambda: (
            optimize.linprog_simplex(costs, A_ub=constraints, b_ub=np.ones(150)).x
        ),
        "nelder_mead, 8 variables": lambda: optimize.nelder_mead(rosenbrock, np.zeros(8)).x,
        "brentq, 10,000 roots": lambda: anomalies(np.linspace(0, 6, 10_000)),
        "gini_coefficient, 3,000": lambda: qe.gini_coefficient(incomes),
        "simplex_grid, 6 x 25": lambda: qe.simplex_grid(6, 25),
        "value iteration, 2,000 x 20": lambda: problem.solve("value_iteration").v,
    }


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.packages.kernels", description=__doc__)
    parser.add_argument("engine", choices=["numba", "seamjit"])
    parser.add_argument("prefix", nargs="?", default="", help="of the kernels to run")
    args = parser.parse_args()
    if args.engine == "seamjit":
        from tests.packages.without_numba import replace_numba

        replace_numba()
    for name, kernel in kernels().items():
        if not name.startswith(args.prefix):
            continue
        times = []
        while len(times) < 3 or (len(times) < 50 and sum(times[1:]) < 1):
            start = time.process_time()
            result = kernel()
            times.append(time.process_time() - start)
        checksum = np.sum(np.square(result, dtype=float))
        print(
            f"{name}: first {times[0]:.2f} s, best {min(times) * 1e3:.2f} ms, gives {checksum:.12g}"
        )


if __name__ == "__main__":
    main()
