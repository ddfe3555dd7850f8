"""The form field of a declared setting."""

from collections.abc import Collection, Iterable
from functools import partial
from itertools import groupby
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bandit_core.play.caps import CAP_HELP
from bandit_core.settings import Json, Setting
from bandit_core.ui.shared.widgets import bookmarked, choice

LONG_NAME = 24  # characters, which a menu that shares a row would cut


def field(setting: Setting, without: Collection[str] = (), **more: Any) -> Any:
    """`without` are choices that cannot be had here. `more` goes to the widget."""
    label, form, more = setting.label, setting.form, {"help": setting.help, **more}
    if setting.choices:
        names = {it: form.names.get(it, it) for it in setting.choices if it not in without}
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
    """As it is typed. `shown` stands in the empty field, and is what that means."""
    return str(st.text_input("Cap ($)", placeholder=shown, help=CAP_HELP, **more))


def first_value(setting: Setting) -> Any:
    start = setting.form.start or setting.typed_default
    return None if start is None else setting.type(start)


def row() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="bottom")


def bookmarked_fields(settings: Iterable[Setting], without: Collection[str] = ()) -> Json:
    """Those of no section share a row, and each section is folded below it."""
    values: Json = {}
    # One that depends on another is drawn after it.
    in_order = sorted(settings, key=lambda it: (it.form.section, bool(it.form.when)))
    for section, own in groupby(in_order, key=lambda it: it.form.section):
        with st.expander(section) if section else row():
            for it in own:
                if not it.form.when or values.get(it.form.when[0]) in it.form.when[1:]:
                    values[it.name] = field(it, without, **bookmarked(it.form.address or it.name))
    return values
