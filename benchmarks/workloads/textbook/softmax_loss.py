"""Softmax, cross-entropy loss and its gradient for a batch of logits."""

import numpy as np

RTOL = 1e-4


def kernel(logits, targets):
    shifted = logits - logits.max(axis=1, keepdims=True)
    exponentials = np.exp(shifted)
    probabilities = exponentials / exponentials.sum(axis=1, keepdims=True)
    loss = -np.mean(np.sum(targets * np.log(probabilities + 1e-9), axis=1))
    return loss, (probabilities - targets) / len(logits)


def make_args(size):
    n, classes = {"small": (8, 10), "large": (8000, 500)}[size]
    rng = np.random.default_rng(409)
    targets = np.eye(classes, dtype=np.float32)[rng.integers(0, classes, n)]
    return rng.standard_normal((n, classes), np.float32), targets
