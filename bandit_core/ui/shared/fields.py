"""The form field of a declared setting."""

from collections.abc import Collection, Iterable
from functools import partial
from itertools import groupby
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bandit_core.play.caps import CAP_HELP
from bandit_core.settings import Json, Setting
from bandit_core.ui.shared.address import bookmarked, one_of
from bandit_core.ui.shared.widgets import choice

LONG_NAME = 24  # characters, which a menu that shares a row would cut


def field(setting: Setting, without: Collection[str] = (), **more: Any) -> Any:
    """Draw the widget that suits a setting, and return its value.

    `without` are choices to leave out. `more` goes to the widget.
    """
    label = setting.label
    form = setting.form
    more = {"help": setting.help, **more}
    if setting.choices:
        names = {
            option: form.names.get(option, option)
            for option in setting.choices
            if option not in without
        }
        if form.names and not form.menu:
            return choice(label, names, setting.default, **more)
        first = list(names).index(setting.default) if setting.default in names else None
        if max(map(len, names.values())) > LONG_NAME:
            more.setdefault("width", 330)
        return st.selectbox(label, names, first, format_func=names.__getitem__, **more)
    if setting.type is bool:
        return st.checkbox(label, setting.default, **more)
    if setting.type is str:
        return (partial(st.text_area, height=68) if form.lines else st.text_input)(
            label, setting.typed_default, **more
        )
    # With no limits of its own: a refused value would leave the last one in force.
    step = setting.type(form.step or 1)
    more.setdefault("format", "%g" if setting.type is float else "%d")
    return st.number_input(label, value=first_value(setting), step=step, **more)


def cap_field(shown: str, **more: Any) -> str:
    """Draw the field for a cap in dollars, and return its text. `shown` is what empty means."""
    return str(st.text_input("Cap ($)", placeholder=shown, help=CAP_HELP, **more))


def first_value(setting: Setting) -> Any:
    """The value that a setting's widget starts with."""
    start = setting.form.start or setting.typed_default
    return None if start is None else setting.type(start)


def row() -> DeltaGenerator:
    """A container that lays its widgets side by side."""
    return st.container(horizontal=True, vertical_alignment="bottom")


def bookmarked_fields(settings: Iterable[Setting], without: Collection[str] = ()) -> Json:
    """Draw the settings' widgets, bound to the address bar, and return their values by name.

    Settings of no section share a row, and each section is folded below it.
    """
    values: Json = {}
    # One that depends on another is drawn after it.
    in_order = sorted(settings, key=lambda setting: (setting.form.section, bool(setting.form.when)))
    for section, own in groupby(in_order, key=lambda setting: setting.form.section):
        with st.expander(section) if section else row():
            for setting in own:
                if (
                    not setting.form.when
                    or values.get(setting.form.when[0]) in setting.form.when[1:]
                ):
                    values[setting.name] = bookmarked(
                        setting.form.address or setting.name,
                        first_value(setting),
                        partial(_read, setting, without),
                        partial(field, setting, without),
                    )
    return values


def _read(setting: Setting, without: Collection[str], text: str) -> object:
    """A setting's value from its text in the address. Raises ValueError if it is not one."""
    if setting.choices:
        offered = (id_ for id_ in setting.choices if id_ not in without)
        return one_of({id_: setting.form.names.get(id_, id_) for id_ in offered})(text)
    if setting.type is bool:
        return bool(["false", "true"].index(text.lower()))
    value = setting.type(text)
    if not (isinstance(value, str) or abs(value) < 2**53):  # which a browser's numbers cannot hold
        raise ValueError(text)
    return value
