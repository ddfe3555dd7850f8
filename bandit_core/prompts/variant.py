"""The ways in which a click world's prompt can be varied. Each makes its own group."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, model_validator

from bandit_core.errors import InputError
from bandit_core.prompts.prompt import Instructions
from bandit_core.prompts.template import (
    NEED_A_HISTORY,
    PLACEHOLDERS,
    check_template,
    placeholders_in,
)
from bandit_core.settings import Form, setting
from bandit_core.worlds.naming import Naming
from bandit_core.worlds.playable import Playable

USUAL_STRENGTH = 1_000


class Named(BaseModel):
    """The setting of whether the arms' names are shown. It is the one variant that a person has."""

    names: Naming = setting(
        "hidden",
        "The arms' names",
        "Whether the player sees a log's names. Shuffled deals them to the arms at random, which "
        "shows whether it lets clicks overrule a first impression.",
        Form({"hidden": "Names hidden", "shown": "Names shown", "shuffled": "Names shuffled"}),
    )

    def check_fits(self, setup: Playable) -> None:
        """Raise an `InputError` if these settings cannot be used with the set-up."""
        if self.names != "hidden" and not setup.names:
            raise InputError("names: only a log's arms have names. Choose a log, or leave it out.")


class Shuffled(BaseModel):
    """The setting that shuffles the arms' labels for a model or an outside agent.

    A liking for one number must not pass for skill.
    """

    shuffle_labels: bool = setting(
        True,
        "Shuffle the arm labels by seed",
        "Shuffle the arms' numbers by the seed, so that a liking for one number averages out.",
    )


class Variant(Instructions, Named):
    """The settings that vary a click world's prompt. With none set, it is the standard prompt."""

    reason_first: bool = setting(
        False, "Reason before arm", "Ask for the reason first, so that it can inform the choice."
    )
    hide_pending: bool = setting(
        False, "No pending column", "Leave the pending pulls out of the table."
    )
    told_of_change: bool = setting(
        False,
        "Tell it that the rates may change",
        "Tell the model that the rates may change. Otherwise nothing tells it of the drift.",
    )
    history: Literal["table", "raw"] = setting(
        "table",
        "History",
        "A table with a row an arm, or the raw history with a line a round, which costs more.",
        Form({"table": "Table", "raw": "Raw history"}),
    )
    show_ages: bool = setting(
        False, "Ages of pending pulls", "Show how many rounds ago each pending pull was made."
    )
    think_first: bool = setting(
        False, "Think first", "Ask for free reasoning before the answer, with no word limit."
    )
    answer: Literal["arm", "prior", "distribution"] = setting(
        "arm",
        "Answer",
        "One arm, or a probability for each, from which the arm is drawn by the seed. On a file of "
        "many tests, prior asks once for the headlines' rates, and Thompson sampling plays on.",
        Form({"arm": "One arm", "prior": "Ask once", "distribution": "Probabilities"}),
    )
    prior_strength: int | None = setting(
        None,
        "Strength of the guesses",
        "Where it is asked once: how many readers its guess is worth, on each arm. Left out, it is "
        f"{USUAL_STRENGTH:,}.",
        ge=1,
        le=10**9,
    )
    round_template: Annotated[str, AfterValidator(check_template)] = setting(
        "",
        "My own message for each round",
        "The message of each round. "
        f"It may use {', '.join(f'{{{name}}}' for name in PLACEHOLDERS)}.",
        Form(lines=True),
        max_length=20_000,
    )

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if self.hide_pending and self.reads_history:
            raise ValueError(
                "hide_pending: the raw history and the ages show what is pending. Choose one"
            )
        if self.round_template and self.history == "raw":
            raise ValueError("history: in a template of your own, write {history} instead")
        used = placeholders_in(self.round_template)
        if used and self.names != "hidden" and not {"table", "names"} & set(used):
            raise ValueError("names: your template would not show them. Add {names} or {table}")
        if self.think_first and self.reason_first:
            raise ValueError("reason_first: thinking first already puts it first. Choose one")
        return self

    @property
    def has_table(self) -> bool:
        if self.round_template:
            return "table" in placeholders_in(self.round_template)
        return self.history == "table"

    @property
    def reads_history(self) -> bool:
        """Whether it shows single pulls, and so grows during an episode."""
        in_template = set(placeholders_in(self.round_template)) & set(NEED_A_HISTORY)
        return self.history == "raw" or self.show_ages or bool(in_template)

    def check_fits(self, setup: Playable) -> None:
        if self.answer == "prior" and not setup.archive:
            raise InputError(
                "answer: asking once takes its base rate from other tests, so it needs a log of "
                "many tests (--test-column)."
            )
        super().check_fits(setup)
        if self.prior_strength and self.answer != "prior":
            raise InputError("prior_strength: it goes with asking once (--answer prior).")
        if self.reads_history and not setup.has_history:
            raise InputError(
                "history: a probe is a table with no past, so it has no raw history or ages."
            )
        if self.hide_pending and setup.only_clicks:
            raise InputError(
                "hide_pending: where only clicks are reported, the silent pulls are the evidence."
            )
