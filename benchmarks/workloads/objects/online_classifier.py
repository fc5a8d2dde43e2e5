"""A logistic model with fit and predict, trained by stochastic gradient descent."""

import math

import numpy as np


class LogisticSGD:
    def __init__(self, rate=0.05, penalty=1e-4, epochs=5, random_state=None):
        self.rate = rate
        self.penalty = penalty
        self.epochs = epochs
        self.random_state = random_state

    def _probability(self, row):
        return 1.0 / (1.0 + math.exp(-(row @ self.coef_ + self.intercept_)))

    def fit(self, X, y):
        rng = np.random.default_rng(self.random_state)
        self.coef_ = np.zeros(X.shape[1])
        self.intercept_ = 0.0
        self.losses_ = []
        for epoch in range(self.epochs):
            loss = 0.0
            for i in rng.permutation(len(X)):
                p = self._probability(X[i])
                error = p - y[i]
                self.coef_ -= self.rate / (1 + epoch) * (error * X[i] + self.penalty * self.coef_)
                self.intercept_ -= self.rate * error
                loss -= math.log(p if y[i] else 1 - p)
            self.losses_.append(loss / len(X))
        return self

    def predict(self, X):
        return np.array([self._probability(row) > 0.5 for row in X])


def kernel(X, y):
    model = LogisticSGD(random_state=0).fit(X, y)
    return model.coef_, model.losses_, (model.predict(X) == y).mean()


def make_args(size):
    rng = np.random.default_rng(14)
    X = rng.normal(size=({"small": 12, "large": 6000}[size], 12))
    return X, (X @ rng.normal(size=12) + rng.normal(size=len(X)) > 0).astype(int)
