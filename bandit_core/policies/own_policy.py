"""A comparator from the user's own file. This is the only place that loads their code."""

import hashlib
import inspect
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bandit_core.errors import InputError
from bandit_core.policies.comparators import (
    CLICKS,
    COMPARATORS,
    RESTLESS,
    Comparator,
    own_comparators,
)
from bandit_core.policies.draws import Draws
from bandit_core.policies.formulas import Policy, Scores
from bandit_core.worlds.observation import Observation

NAME = re.compile(r"[^\W\d][\w.]*(?<!\.py):[^\W\d]\w*")


@dataclass(frozen=True, eq=False)
class _Guarded:
    """Wraps the user's policy, and turns a fault in it into a message."""

    id: str
    policy: Policy

    def __call__(self, seen: Observation, draws: Draws) -> Scores:
        try:
            scores = np.asarray(self.policy(seen, draws), dtype=np.float64)
            if scores.shape != seen.pulls.shape:
                raise ValueError(f"it gave the shape {scores.shape}, and not {seen.pulls.shape}")
            if np.isnan(scores).any():
                raise ValueError("it gave NaN, as 0 / 0 does for an arm with no pulls")
        except Exception as error:
            raise InputError(
                f"The comparator {self.id} failed in round {seen.round}: {_cause(error)} A policy "
                "takes `seen` and `draws`, and gives a score for each seed and arm."
            ) from None
        return scores

    __repr__ = object.__repr__  # with its address, which keeps its results off the disk


def _cause(error: Exception) -> str:
    """Describe an error, with the file and line of the user's code where there is one."""
    frames = traceback.extract_tb(error.__traceback__)[1:]
    ours = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[1]), "<")
    theirs = [frame for frame in frames if not frame.filename.startswith(ours)]
    where = f" ({Path(theirs[-1].filename).name}, line {theirs[-1].lineno})" if theirs else ""
    return f"{type(error).__name__}: {error}{where}."


def _comparator(id_: str) -> Comparator:
    """Import the user's `module:function` as a comparator."""
    if not NAME.fullmatch(id_):
        raise InputError(
            f"--comparator {id_[:100]}: write module:function, as mine:policy for the function "
            "policy in the file mine.py."
        )
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        policy = pkgutil.resolve_name(id_)
        source = inspect.getsource(sys.modules[id_.partition(":")[0]])
    except Exception as error:
        absent = isinstance(error, ModuleNotFoundError)
        where = " Its file must be in the working folder, or installed." if absent else ""
        raise InputError(f"--comparator {id_} cannot be loaded: {_cause(error)}{where}") from None
    code = hashlib.sha256(source.encode()).hexdigest()[:8]
    return Comparator(id_, _Guarded(id_, policy), "Your own policy.", CLICKS + RESTLESS, code=code)


@contextmanager
def loaded(ids: Iterable[str]) -> Iterator[None]:
    """Add each of the user's `module:function` policies to the comparators, inside the block."""
    COMPARATORS.update({id_: _comparator(id_) for id_ in ids})
    try:
        yield
    finally:
        for id_ in own_comparators():
            del COMPARATORS[id_]
