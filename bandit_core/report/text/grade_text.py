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
    said = f"Its moves cost {found.total:z.1f} clicks against the engine's"
    if found.unbiased:
        return f"{said}."
    return f"{said}, {under_its_prior(run)}. That does not fit this game, so it is no verdict."


def under_its_prior(run: Run) -> str:
    shapes = run.setup.prior or UNIFORM
    prior = "uniform" if shapes == UNIFORM else "Beta({:g}, {:g})".format(*shapes)
    return f"graded under a {prior} prior"


def kind_rows(found: Grade) -> list[dict[str, str]]:
    return [
        {
            "Kind of move": KIND_NAMES[kind],
            "Moves": str(sum(move.kind == kind for move in found.moves)),
            "Clicks lost": f"{found.by_kind[kind]:z.2f}",
        }
        for kind in KINDS
    ]


def worst_rows(run: Run, found: Grade) -> list[dict[str, str]]:
    """Arms are the world's own indices."""
    return [
        {
            "Worst rounds": str(it.round),
            "Arm": str(run.arms_by_label[it.arm]),
            "Engine's arm": str(run.arms_by_label[it.engine_arm]),
            "Clicks lost": f"{it.cost:.2f}",
            "Kind": KIND_NAMES[it.kind],
        }
        for it in found.worst_first[:5]
    ]


def move_sentence(move: GradedMove) -> str:
    if move.arm == move.engine_arm:
        return "The engine makes the same move, so it cost nothing."
    return (
        f"{KIND_NAMES[move.kind]}: arm {move.arm} cost {move.cost:z.2f} clicks against the "
        f"engine's arm {move.engine_arm} (standard error {move.error:.2f})."
    )


def grade_record(run: Run, found: Grade) -> Json:
    """Arms are the world's own indices, and not the labels that the player saw."""
    arms = run.arms_by_label
    moves = [
        vars(it) | {"arm": arms[it.arm], "engine_arm": arms[it.engine_arm]} for it in found.moves
    ]
    about = {"run": run.id, "version": VERSION, "unbiased": found.unbiased}
    return about | {"total": found.total, "moves": moves}
