"""A setting is declared once, and gives the flag, the plan field and the form field."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, cast, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field

Json = dict[str, Any]


class Frozen(BaseModel):
    """It keeps its hash, since set-ups and players key the dictionaries of thousands of runs."""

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
    """How a setting stands on a page."""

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
    name: str
    label: str
    help: str
    default: Any
    type: type  # bool, int, float or str
    choices: tuple[str, ...]
    form: Form

    @property
    def typed_default(self) -> Any:
        """As a person would type it."""
        listed = isinstance(self.default, tuple)
        return ", ".join(map(str, self.default)) if listed else self.default


def setting(default: object, label: str, help: str, form: Form | None = None, **limits: Any) -> Any:
    """A pydantic field. One without a help text is no setting, and is offered nowhere."""
    declared = Field(default, title=label, description=help, **limits)
    declared.metadata.append(form or Form())
    return declared


@cache
def settings_of(model: type[BaseModel]) -> dict[str, Setting]:
    found = {}
    for name, declared in model.model_fields.items():
        if not declared.description:
            continue
        kind: Any = declared.annotation
        if get_origin(kind) in (Union, UnionType):
            [kind] = [it for it in get_args(kind) if it is not NoneType]
        found[name] = Setting(
            name=name,
            label=declared.title or declared.description,
            help=declared.description,
            default=declared.default,
            type=kind if kind in (bool, int, float) else str,
            choices=get_args(kind) if get_origin(kind) is Literal else (),
            form=next((it for it in declared.metadata if isinstance(it, Form)), Form()),
        )
    return found
