"""Open reading frames, codon usage and repeated words in a DNA string."""

import random
from collections import Counter, namedtuple

Gene = namedtuple("Gene", "start end strand gc")
COMPLEMENT = {"A": "T", "C": "G", "G": "C", "T": "A"}
STOPS = {"TAA", "TAG", "TGA"}


def codons(sequence, frame):
    for i in range(frame, len(sequence) - 2, 3):
        yield i, sequence[i : i + 3]


def kernel(genome, shortest, k):
    genes, usage = [], Counter()
    reverse = "".join(COMPLEMENT[base] for base in reversed(genome))
    for strand, sequence in (("+", genome), ("-", reverse)):
        for frame in range(3):
            start = None
            for position, codon in codons(sequence, frame):
                if start is None:
                    if codon == "ATG":
                        start = position
                    continue
                usage[codon] += 1
                if codon in STOPS:
                    if position - start >= shortest:
                        gc = sum(1 for base in sequence[start:position] if base in "GC")
                        genes.append(Gene(start, position + 3, strand, gc / (position - start)))
                    start = None
    words = Counter()
    for i in range(len(genome) - k + 1):
        words[genome[i : i + k]] += 1
    return genes, usage.most_common(5), max(words.values())


def make_args(size):
    n = {"small": 200, "large": 250_000}[size]
    return "".join(random.Random(15).choices("ACGT", k=n)), 90, 6
