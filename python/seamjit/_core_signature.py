"""Core signatures, such as `(n),()->(n)`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

Axes = tuple[str, ...]
_OPERAND = r"\((\w+(,\w+)*)?\)"
_OPERANDS = rf"{_OPERAND}(,{_OPERAND})*"


class CoreSignature(NamedTuple):
    """The names of each operand's core axes."""

    inputs: tuple[Axes, ...]
    outputs: tuple[Axes, ...]

    @classmethod
    def parse(cls, text: str) -> "CoreSignature":
        if not isinstance(text, str) or not re.fullmatch(
            f"{_OPERANDS}->{_OPERANDS}", "".join(text.split())
        ):
            raise ValueError(f"{text!r} is not a core signature such as '(n),()->(n)'")
        inputs, outputs = (
            tuple(tuple(re.findall(r"\w+", axes)) for axes in re.findall(r"\(.*?\)", side))
            for side in text.split("->")
        )
        return cls(inputs, outputs)


def match_axes(axes: Axes, shape: Sequence[int], extents: dict[str, int], operand: str) -> None:
    """Check that `shape` has these axes, and note in `extents` those that are new."""
    if len(shape) != len(axes):
        raise ValueError(f"{operand} has shape {tuple(shape)}, but needs axes ({','.join(axes)})")
    for axis, extent in zip(axes, shape, strict=True):
        wanted = int(axis) if axis.isdigit() else extents.setdefault(axis, extent)
        if extent != wanted:
            raise ValueError(f"core axis {axis} has size {wanted}, but {extent} in {operand}")


def shape_of(axes: Axes, extents: dict[str, int]) -> tuple[int, ...]:
    """The shape that these axes stand for."""
    for axis in axes:
        if not axis.isdigit() and axis not in extents:
            raise ValueError(f"no input gives the size of core axis {axis}: pass out=")
    return tuple(int(axis) if axis.isdigit() else extents[axis] for axis in axes)
