"""A part decides one thing about a world, and holds the settings for it."""

from pydantic import BaseModel, ConfigDict

from bandit_core.settings import Json


class Part(BaseModel):
    """An immutable group of settings that decides one thing about a world, such as its delays."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def implied(cls, fields: Json) -> Json:
        """The fields of the whole set-up that follow from this part's."""
        return {}
