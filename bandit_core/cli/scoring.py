"""Commands that grade moves, and give a model its score."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from bandit_core.analysis.grading.grades import grade
from bandit_core.analysis.scoring.standard import NEWEST, SEEDS
from bandit_core.cli.shared.help import Command, Option
from bandit_core.cli.shared.options import cap_option, json_option, key_option, model_options
from bandit_core.cli.shared.output import open_store, print_json, print_table, say, writing
from bandit_core.cli.standings import apply_gate, gate_option, print_card, print_comparison
from bandit_core.cli.studying import (
    fresh_option,
    in_a_line,
    reuse_option,
    watch_study,
    workers_option,
)
from bandit_core.models.keys import key_for
from bandit_core.players.player import Player
from bandit_core.report.card.report_card import Card
from bandit_core.report.leaderboard.two_tests import TwoTests, check_comparable
from bandit_core.report.text.grade_text import (
    grade_record,
    grade_sentence,
    kind_rows,
    worst_rows,
)
from bandit_core.store import Store
from bandit_core.studies.adoption import reusable
from bandit_core.studies.plan import MAX_SEEDS
from bandit_core.studies.reuse_choice import require_a_choice
from bandit_core.studies.testing.leaderboard import find_card
from bandit_core.studies.testing.standard_test import (
    FORM_HELP,
    NAME_HELP,
    Entry,
    card_of,
    cost_of,
    plan_for,
    read_form,
    start_test,
)

RESUMING = "The same command, without --fresh, resumes the test. With --fresh it starts a new one."


@click.command("score", cls=Command)
@model_options
@click.option(
    "--seeds",
    type=click.IntRange(1, MAX_SEEDS),
    help=f"Games in each of the four sections. Default: {SEEDS}.",
)
@click.option(
    "--form",
    metavar="N|new",
    default="0",
    callback=lambda _, __, text: read_form(text),
    help=FORM_HELP,
)
@click.option("--name", default="", help=NAME_HELP)
@reuse_option
@fresh_option
@cap_option
@click.option(
    "--max-calls",
    cls=Option,
    section="Limits",
    type=click.IntRange(0),
    help="A hard cap on calls, failed ones too.",
)
@key_option
@workers_option
@click.option("--dry-run", is_flag=True, help="Show what the test would take, and start nothing.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the report card, as a page and a picture.",
)
@click.option(
    "--against",
    metavar="STUDY",
    help="Compare the result with this finished test: its study's id, or its player's name.",
)
@gate_option
@json_option
def score_command(
    player: Player,
    seeds: int | None,
    form: int | None,
    name: str,
    reuse: bool,
    fresh: bool,
    budget_usd: float | None,
    max_calls: int | None,
    api_key_env: str,
    workers: int | None,
    dry_run: bool,
    out: Path | None,
    against: str | None,
    fail_if_worse: bool,
    as_json: bool,
) -> None:
    """Give a model one score, from the standard test. An unfinished test is resumed."""
    if fail_if_worse and against is None:
        raise click.UsageError("--fail-if-worse needs --against, with the test to compare with.")
    store = open_store()
    other = None if against is None else find_card(store, against)
    entry = Entry(player, name, seeds, form, reuse, fresh, budget_usd, max_calls)
    plan = plan_for(store, entry)
    entry = replace(entry, form=plan.test.form)  # so that a new one is drawn only once
    if other:  # before any call is paid for
        check_comparable(other, [*store.all_runs(plan.id), *reusable(store, plan)])
    if not dry_run:
        require_a_choice(store, plan)
    cost = cost_of(store, plan, workers)
    if dry_run and as_json:
        print_json({"test": plan.test.version, "form": plan.test.form, **cost.record()})
        return
    lines = [in_a_line(cost.figures()), *cost.cautions]
    if cost.choice:
        lines.append(cost.choice.text)
    say("\n".join(lines), err=not dry_run)
    if dry_run:
        return
    keys = {player.account: key_for(player.server, api_key_env)}
    progress = watch_study(start_test(store, entry, keys, workers), workers, warn=False)
    card = card_of(progress)
    is_scored = card.complete and card.score and card.test.version == NEWEST
    both = TwoTests(card, other) if other and is_scored else None
    if as_json:
        print_json(card.record() | {"status": progress.status} | (both.record() if both else {}))
    else:
        print_card(card)
        if both:
            say("")
            print_comparison(both)
    if out:
        _write_card(card, out)
    if not card.complete:
        say(f"{progress.why_stopped}\n{RESUMING}".strip(), err=True)
    if not (card.complete and card.score):
        sys.exit(1)
    if other and fail_if_worse:
        apply_gate(both or TwoTests(card, other))


def _write_card(card: Card, folder: Path) -> None:
    from bandit_core.report.card import card_files  # slow to import, for its charts

    folder.mkdir(parents=True, exist_ok=True)
    drawn = {card_files.PAGE: card_files.card_page, card_files.PICTURE: card_files.card_picture}
    for name, draw in drawn.items():
        with writing(folder / name) as file:
            file.write(draw(card))
        say(f"Wrote {folder / name}.", err=True)


@click.command("grade")
@click.argument("run_id", metavar="RUN", type=int)
@json_option
def grade_command(run_id: int, as_json: bool) -> None:
    """What each move of a run cost against the engine's. It makes no call."""
    run = (store := Store()).run(run_id)
    found = grade(store, run)
    if as_json:
        print_json(grade_record(run, found))
        return
    say(f"{grade_sentence(run, found)}\n")
    print_table(kind_rows(found))
    say("")
    print_table(worst_rows(run, found))
