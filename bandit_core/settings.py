"""A setting is declared once, and gives the flag, the plan field and the form field."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, cast, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field

Json = dict[str, Any]


class Frozen(BaseModel):
    """An immutable pydantic model that computes its hash only once.

    Set-ups and players key the dictionaries of thousands of runs.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)
    __slots__ = ("kept_hash",)  # not in `vars`, so it is never compared, copied or pickled

    def __hash__(self) -> int:
        try:
            return cast(int, object.__getattribute__(self, "kept_hash"))
        except AttributeError:
            object.__setattr__(self, "kept_hash", found := hash(tuple(vars(self).values())))
            return found


@dataclass(frozen=True)
class Form:
    """How a setting's field is shown on a page of the app."""

    # The label of each choice. A bookmark holds the label, so never reword one.
    names: Mapping[str, str] = field(default_factory=dict)
    section: str = ""  # the folded section that holds it
    when: tuple[str, ...] = ()  # shown only while the first, a setting, has one of the others
    address: str = ""  # its name in the address bar, where that is not its own
    start: int | None = None  # the field's first value, where that is not the default
    step: float | None = None
    lines: bool = False  # text of several lines
    menu: bool = False  # in place of buttons, where the choices' labels would not fit in a row


@dataclass(frozen=True)
class Setting:
    """One declared setting, with all that is needed to make its flag or its form field."""

    name: str
    label: str
    help: str
    default: Any
    type: type  # bool, int, float or str
    choices: tuple[str, ...]
    form: Form

    @property
    def typed_default(self) -> Any:
        """The default as a person would type it: a tuple becomes text with commas."""
        listed = isinstance(self.default, tuple)
        return ", ".join(map(str, self.default)) if listed else self.default


def setting(default: object, label: str, help: str, form: Form | None = None, **limits: Any) -> Any:
    """Declare a pydantic field as a setting. Without a help text, it is offered nowhere."""
    declared = Field(default, title=label, description=help, **limits)
    declared.metadata.append(form or Form())
    return declared


@cache
def settings_of(model: type[BaseModel]) -> dict[str, Setting]:
    """The settings that a model declares, by name: its fields that have a help text."""
    found = {}
    for name, declared in model.model_fields.items():
        if not declared.description:
            continue
        kind: Any = declared.annotation
        if get_origin(kind) in (Union, UnionType):
            [kind] = [member for member in get_args(kind) if member is not NoneType]
        found[name] = Setting(
            name=name,
            label=declared.title or declared.description,
            help=declared.description,
            default=declared.default,
            type=kind if kind in (bool, int, float) else str,
            choices=get_args(kind) if get_origin(kind) is Literal else (),
            form=next((extra for extra in declared.metadata if isinstance(extra, Form)), Form()),
        )
    return found
