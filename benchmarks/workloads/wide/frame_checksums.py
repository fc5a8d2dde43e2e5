"""Table-driven CRC-32 of each row of a byte matrix."""

import numpy as np


def kernel(frames):
    table = np.empty(256, dtype=np.uint32)
    for n in range(256):
        c = n
        for _ in range(8):
            c = (c >> 1) ^ 0xEDB88320 if c & 1 else c >> 1
        table[n] = c
    sums = np.empty(len(frames), dtype=np.uint32)
    for f in range(len(frames)):
        crc = 0xFFFFFFFF
        for byte in frames[f]:
            crc = int(table[(crc ^ int(byte)) & 0xFF]) ^ (crc >> 8)
        sums[f] = crc ^ 0xFFFFFFFF
    return sums


def make_args(size):
    shape = {"small": (2, 16), "large": (600, 1500)}[size]
    return (np.random.default_rng(15).integers(0, 256, shape, dtype=np.uint8),)
