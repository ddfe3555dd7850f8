"""A run's grade, as sentences and rows."""

from bandit_core.analysis.grading.grades import KINDS, VERSION, Grade, GradedMove, Kind
from bandit_core.settings import Json
from bandit_core.store.records import Run
from bandit_core.worlds.parts.drawn_rates import UNIFORM

KIND_NAMES: dict[Kind, str] = {
    "engine": "The engine's move",
    "too_greedy": "Too greedy",
    "explored_too_much": "Explored too much",
    "known_loser": "A known loser",
    "invalid": "Invalid",
}


def grade_sentence(run: Run, found: Grade) -> str:
    """Say how many clicks the run's moves cost, compared with the grading engine's moves."""
    said = f"Its moves cost {found.total:z.1f} clicks against the engine's"
    if found.unbiased:
        return f"{said}."
    return f"{said}, {under_its_prior(run)}. That does not fit this game, so it is no verdict."


def under_its_prior(run: Run) -> str:
    """Name the prior that grading assumes, as in "graded under a uniform prior"."""
    shapes = run.setup.prior or UNIFORM
    prior = "uniform" if shapes == UNIFORM else "Beta({:g}, {:g})".format(*shapes)
    return f"graded under a {prior} prior"


def kind_rows(found: Grade) -> list[dict[str, str]]:
    """A row for each kind of move: how many there were, and the clicks that they lost."""
    return [
        {
            "Kind of move": KIND_NAMES[kind],
            "Moves": str(sum(move.kind == kind for move in found.moves)),
            "Clicks lost": f"{found.by_kind[kind]:z.2f}",
        }
        for kind in KINDS
    ]


def worst_rows(run: Run, found: Grade) -> list[dict[str, str]]:
    """A row for each of the run's worst moves, up to five. Arms are the world's own indices."""
    return [
        {
            "Worst rounds": str(move.round),
            "Arm": str(run.arms_by_label[move.arm]),
            "Engine's arm": str(run.arms_by_label[move.engine_arm]),
            "Clicks lost": f"{move.cost:.2f}",
            "Kind": KIND_NAMES[move.kind],
        }
        for move in found.worst_first[:5]
    ]


def move_sentence(move: GradedMove) -> str:
    """Say what one move cost, compared with the grading engine's move."""
    if move.arm == move.engine_arm:
        return "The engine makes the same move, so it cost nothing."
    return (
        f"{KIND_NAMES[move.kind]}: arm {move.arm} cost {move.cost:z.2f} clicks against the "
        f"engine's arm {move.engine_arm} (standard error {move.error:.2f})."
    )


def grade_record(run: Run, found: Grade) -> Json:
    """The grade as JSON. Arms are the world's own indices, not the labels that the player saw."""
    arms = run.arms_by_label
    moves = [
        vars(move) | {"arm": arms[move.arm], "engine_arm": arms[move.engine_arm]}
        for move in found.moves
    ]
    about = {"run": run.id, "version": VERSION, "unbiased": found.unbiased}
    return about | {"total": found.total, "moves": moves}
