"""Building a study's plan: from a ready one, by clicking, or from a file."""

import io
from itertools import starmap
from pathlib import PurePath
from typing import BinaryIO

import streamlit as st

from bandit_core.analysis.verdicts.rules import estimators, usual_for
from bandit_core.errors import InputError
from bandit_core.play.caps import NO_CAP, read_cap
from bandit_core.players import PLAYER_SETTINGS
from bandit_core.players.player import first_request, set_fields
from bandit_core.policies.comparators import name_of, playable
from bandit_core.prompts.variant import Variant
from bandit_core.settings import Json, settings_of
from bandit_core.store import Store
from bandit_core.studies.adoption import REPLICATION
from bandit_core.studies.plan import Fields, Plan, extended, make_plan, thaw
from bandit_core.studies.plan_file import ready_plans
from bandit_core.studies.plan_tables import MAX_NAME, named, numeric_settings, read_setup_table
from bandit_core.studies.registered import as_registered, plan_in_file
from bandit_core.ui.run_pages.round_panel import show_request
from bandit_core.ui.setup_page.player_form import check_connection, pick_player
from bandit_core.ui.setup_page.setup_form import pick_setup
from bandit_core.ui.shared.fields import cap_field, field, row
from bandit_core.ui.shared.plain_text import Unanswered, explained, grid, notice, small, verbatim
from bandit_core.ui.shared.widgets import kept
from bandit_core.worlds.archive import with_tests_of
from bandit_core.worlds.catalogue import setup_settings
from bandit_core.worlds.named_setups import setup_name
from bandit_core.worlds.setup import Setup

BLANK, FILE = "A blank plan", "A plan file"
SHUFFLE = PLAYER_SETTINGS["shuffle_labels"]
FIELDS = settings_of(Fields)
TEXTS = {setting.label: setting for setting in settings_of(Variant).values() if setting.form.lines}
VARIANTS: dict[str, Json] = {"Standard": {}} | {
    setting.form.names.get(str(value), setting.label): {name: value}
    for name, setting in settings_of(Variant).items()
    for value in setting.choices[1:] or [True]
    if setting.choices or setting.type is bool
}

Listed = dict[str, Json]  # a plan's tables, by how each is shown


def pick_plan(store: Store) -> Plan:
    """Draw the form for a new study, and return its plan."""
    st.caption("Fix the players, set-ups and seeds in advance, and let it run inside a cap.")
    start = st.selectbox(
        "Start from", [BLANK, *ready_plans(), FILE], width=400, **kept("plan start")
    )
    if start == FILE:
        return _uploaded(store)
    ready = ready_plans().get(start, {})
    setup_side, player_side = st.columns(2, gap="medium", border=True)
    with setup_side:
        if ready:
            st.text(ready["description"])
        tables, tried = (ready["setups"], []) if ready else _pick_setups(store)
        setups = [setup for table in tables for setup in read_setup_table(table).names] or tried
        if ready:
            grid([{"Set-up": setup_name(setup)} for setup in setups])
    with player_side:
        players = _pick_players(store, setups[0])
    fields = _fields(setups, ready, ready.get("name", "")) | ({} if ready else _prompts())
    if not (tables and players):
        raise Unanswered("Add a player." if tables else "Add at least one set-up and one player.")
    plan = make_plan({**ready, **fields, "players": players, "setups": tables})
    return as_registered(store, plan)


def pick_extension(store: Store, study: str) -> Plan:
    """Draw the form that adds seeds, players or set-ups to a study, and return the new plan."""
    earlier = thaw(store.studies.get(study).frozen)
    design = earlier.design
    setups = list(earlier.design.setup_names)
    titles = starmap(setup_name, design.setup_names.items())
    small(
        f"Extending {earlier.fields.name}, a study of {'; '.join(design.names.values())} on "
        f"{len(design.seeds)} seeds of {'; '.join(titles)}."
    )
    with st.expander("Add players"):
        players = _pick_players(store, setups[0], study)
    own = earlier.fields.setups
    with st.expander("Add set-ups"), explained():
        _, [in_the_form] = _pick_setups(store, study)
        own = [with_tests_of(in_the_form, table) for table in own]
    tables = list(st.session_state[f"planned setups{study}"].values())
    # A policy of the user's own plays as its file now stands.
    players = [
        {k: value for k, value in t.items() if k != "code"} for t in earlier.fields.players
    ] + players
    more = {"players": players, "setups": own + tables}
    usual = earlier.fields.model_dump() | {"name": earlier.fields.name.removesuffix(REPLICATION)}
    plan = extended(earlier, _fields(setups, usual, study) | more)
    if plan.id == study and not plan.fields.fresh:
        raise Unanswered("Raise the seeds, or add a player or a set-up.")
    return as_registered(store, plan)


def _uploaded(store: Store) -> Plan:
    """Draw the uploader for a plan file and its logs, and return the plan."""
    files = st.file_uploader(
        "A plan in TOML, with any log that it names", accept_multiple_files=True
    )
    plans = [file for file in files if file.name.lower().endswith(".toml")]
    if len(plans) != 1:
        raise Unanswered("Upload one plan, whose name ends in .toml.")

    def open_log(path: str) -> BinaryIO:
        name = PurePath(path.replace("\\", "/")).name
        for file in files:
            if file.name == name:
                return io.BytesIO(file.getvalue())
        raise InputError(f"log: upload {name[:200]} too, beside the plan.")

    fresh = st.checkbox(FIELDS["fresh"].label, help=FIELDS["fresh"].help, **kept("fresh file"))
    plan = plan_in_file(store, plans[0].getvalue(), open_log, fresh=fresh)
    if plan.key_variables:
        notice("A plan cannot choose a variable here. Give each server's key below.")
    with st.container(height=260):
        verbatim(plan.toml(), "toml")
    return plan


def _name(kind: str) -> Json:
    name = st.text_input("Name", max_chars=MAX_NAME, placeholder="Optional", **kept(f"{kind} name"))
    return {"name": name}


def _pick_setups(store: Store, of: str = "") -> tuple[list[Json], list[Setup]]:
    """Draw the form that adds set-ups. Returns those added, and the one now in the form."""
    listed: Listed = st.session_state.setdefault(f"planned setups{of}", {})
    setup = pick_setup(store)
    sweep = _pick_sweep(setup)
    with row():
        name = _name("set-up")
        if st.button("Add this set-up", icon=":material/add:"):
            with explained():
                fields = {key: value for key, value in setup.record().items() if key not in sweep}
                table = read_setup_table(named(name, fields | ({"sweep": sweep} if sweep else {})))
                listed["; ".join(starmap(setup_name, table.names.items()))] = table.filled
    return _listed("set-up", listed), [setup]


def _pick_sweep(setup: Setup) -> Json:
    """Ask for a setting to sweep. Returns its values under its name, or an empty dict."""
    numeric = [name for name in numeric_settings() if setup.record().get(name) is not None]
    with st.expander("Sweep a setting"), row():
        setting = st.selectbox(
            "Setting",
            numeric,
            index=None,
            format_func=lambda name: setup_settings()[name].label,
            placeholder="None",
            **kept(f"swept {numeric}"),
        )
        typed = st.text_input("Values", placeholder="0, 5, 20", **kept("swept values"))
    try:
        return {setting: list(map(float, typed.replace(",", " ").split()))} if setting else {}
    except ValueError:
        raise InputError("Values: write numbers with commas between them.") from None


def _pick_players(store: Store, setup: Setup, of: str = "") -> list[Json]:
    """Draw the form that adds players, and return those added."""
    listed: Listed = st.session_state.setdefault(f"planned players{of}", {})
    with explained():
        player, key = pick_player(store, setup, planning=True, outside=True)
        buttons = row()
        tested = st.container()
        with buttons:
            unshuffled = player.varied({"shuffle_labels": False})  # the plan says, for all
            table = named(_name("player"), set_fields(unshuffled))
            if st.button("Add this player", icon=":material/add:"):
                listed[": ".join(filter(None, [table.get("name"), player.label]))] = table
            check_connection(store, setup, player, key, tested)
    return _listed("player", listed)


def _listed(kind: str, chosen: Listed) -> list[Json]:
    """List what was added to the plan, each with a Remove button, and return their tables."""
    for index, shown in enumerate(list(chosen)):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.text(f"✓ {shown}", width="stretch")
            if st.button("Remove", f"remove {kind} {index} of {len(chosen)}"):
                del chosen[shown]
                st.rerun()
    return list(chosen.values())


def _fields(setups: list[Setup], ready: Json, of: str) -> Json:
    """Draw the plan's own fields, such as its name, seeds and caps, and return their values.

    `ready` has their first values, and `of` keeps them apart from another plan's.
    """
    shared = [id_ for id_ in playable(setups[0]) if all(id_ in playable(setup) for setup in setups)]
    if ready and ready["primary"] not in shared:  # the user's own, whose code is not loaded
        shared.append(ready["primary"])
    name, seeds, primary, dollars, calls = st.columns([3, 2, 3, 2, 2])
    with dollars:
        typed_cap = cap_field("Usual", **kept("budget"))
    fields: Json = {
        "name": name.text_input(
            "Study name", ready.get("name", "my-study"), **kept(f"study name{of}")
        ),
        "seeds": seeds.number_input(
            "Seeds", value=ready.get("seeds", 20), **kept(f"study seeds{of}")
        ),
        "primary": primary.selectbox(
            "Primary comparator",
            shared,
            index=shared.index(ready["primary"]) if ready else 0,
            format_func=name_of,
            help="The one that the verdict is about.",
            **kept(f"primary{of}"),
        ),
        "max_calls": calls.number_input(
            "Cap (calls)", value=None, step=1, placeholder="None", **kept("calls")
        ),
    }
    cap = read_cap(typed_cap)
    fields["budget_usd"] = "none" if cap == NO_CAP else cap
    fields["contrasts"] = _contrasts(ready.get("contrasts", []), of)
    return fields | _method(fields["seeds"], {"analysis": usual_for(setups).id} | ready, of)


def _contrasts(ready: list[list[str]], of: str) -> list[list[str]]:
    """Ask which comparisons the study makes, and return each as a pair of names."""
    typed = st.text_input(
        "Contrasts",
        "; ".join(map(" against ".join, ready)),
        placeholder="The usual ones, or only such as: A against B; A against ucb1",
        help="Usually each group meets the primary comparator, and those that differ from it in "
        "one thing. Fewer comparisons are more easily settled.",
        **kept(f"contrasts{of}"),
    )
    named = [
        contrast.strip().split(" against ") for contrast in typed.split(";") if contrast.strip()
    ]
    if any(len(sides) != 2 for sides in named):
        raise InputError("Contrasts: write each as A against B, with semicolons between them.")
    return named


def _method(seeds: int, ready: Json, of: str) -> Json:
    """Ask for the earlier looks, the first seed, the analysis and whether to play afresh."""
    looks, first, analysis, fresh = st.columns([3, 2, 3, 4], vertical_alignment="bottom")
    typed = looks.text_input(
        "Earlier looks",
        ", ".join(map(str, ready.get("looks", []))),
        placeholder="None, or such as 10, 15",
        help="Numbers of seeds at which a comparison that is settled stops buying runs.",
        **kept(f"looks{of}"),
    )
    try:
        earlier = [look for look in map(int, typed.replace(",", " ").split()) if look != seeds]
    except ValueError:
        raise InputError("Earlier looks: write whole numbers with commas between them.") from None
    if max(earlier, default=0) > seeds:
        raise InputError(f"Earlier looks: each must be below the {seeds} seeds.")
    known = list(estimators())
    return {
        "looks": earlier and [*earlier, seeds],
        "first_seed": first.number_input(
            FIELDS["first_seed"].label,
            value=ready.get("first_seed", 0),
            help=FIELDS["first_seed"].help,
            **kept(f"first seed{of}"),
        ),
        "analysis": analysis.selectbox(
            "Analysis",
            known,
            known.index(ready["analysis"]),
            help=FIELDS["analysis"].help,
            **kept(f"analysis {ready['analysis']}{of}"),
        ),
        "fresh": fresh.checkbox(
            FIELDS["fresh"].label, help=FIELDS["fresh"].help, **kept(f"fresh{of}")
        ),
    }


def _prompts() -> Json:
    """Ask for the prompt variants, and whether the arms' labels are shuffled."""
    chosen = st.pills(
        "Prompt variants, each its own group",
        [*VARIANTS, *TEXTS],
        selection_mode="multi",
        default="Standard",
        **kept("variants"),
    )
    shuffle = st.checkbox(SHUFFLE.label, True, help=SHUFFLE.help, **kept("shuffled"))
    prompts = [VARIANTS[name] for name in VARIANTS if name in chosen]
    for setting in (TEXTS[label] for label in TEXTS if label in chosen):
        if not (own := field(setting, **kept(f"own {setting.name}"))).strip():
            raise Unanswered("Write that text, or turn its variant off.")
        prompts.append({setting.name: own})
    return {"shuffle_labels": shuffle, "prompts": prompts or [{}]}


def show_prompts(plan: Plan) -> None:
    """Draw, folded, the first request of whichever group of the plan the user picks."""
    design = plan.design
    asked = {
        f"{design.names[player]}, on {setup_name(setup, design.setup_names[setup])}": (
            player,
            setup,
        )
        for player, setup in plan.groups
        if player.server
    }
    if (
        asked
        and (folded := st.expander("The exact prompts", key="prompts", on_change="rerun")).open
    ):
        with folded:
            player, setup = asked[st.selectbox("Group", asked)]
            show_request(first_request(player, setup))
