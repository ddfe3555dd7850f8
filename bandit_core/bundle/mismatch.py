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
    if isinstance(logged, dict) and isinstance(found, dict):
        for name in dict.fromkeys([*logged, *found]):
            expect(where, f"{name} of the {what}", logged.get(name), found.get(name))
    if isinstance(logged, list) and isinstance(found, list) and dict in map(type, logged):
        expect(where, f"number of {what}", len(logged), len(found))
        for number, entries in enumerate(zip(logged, found, strict=True), start=1):
            expect(where, f"entry {number} of the {what}", *entries)
    one, other = repr(logged), repr(found)
    first = next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), 0)
    start = max(0, first - 40)
    raise Mismatch(
        f"{where}: the {what} is {one[start : start + 120]} in the bundle, but works out as "
        f"{other[start : start + 120]}."
    )
