"""Saying where a bundle does not check out."""

from math import isclose

from bandit_core.errors import InputError

LAST_BITS = 1e-9  # of a sine, which vary between machines


class Mismatch(InputError):
    """The bundle is well formed, and does not check out."""


def expect(where: str, what: str, logged: object, found: object) -> None:
    """Raise Mismatch, showing the difference, unless the logged value equals the one worked out.

    Two floats may differ in their last bits.
    """
    if logged == found:
        return
    if (
        isinstance(logged, float)
        and isinstance(found, float)
        and isclose(logged, found, abs_tol=LAST_BITS)
    ):
        return
    one, other = repr(logged), repr(found)
    first = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), 0)
    start = max(0, first - 40)
    raise Mismatch(
        f"{where}: the {what} is {one[start : start + 120]} in the bundle, but works out as "
        f"{other[start : start + 120]}."
    )
