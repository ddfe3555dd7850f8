"""Commands that grade moves, and give a model its score."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import click

from bandit_core.analysis.grading.grades import grade
from bandit_core.analysis.scoring.standard import NEWEST, SEEDS
from bandit_core.cli.help import Command, Option
from bandit_core.cli.options import cap_option, json_option, key_option, model_options
from bandit_core.cli.output import open_store, print_json, print_table, say, writing
from bandit_core.cli.studying import (
    fresh_option,
    in_a_line,
    reuse_option,
    watch_study,
    workers_option,
)
from bandit_core.models.keys import key_for
from bandit_core.players.player import Player
from bandit_core.report.card.report_card import HOW_PUZZLES_WORK, Card
from bandit_core.report.tables.puzzle_rows import puzzle_rows
from bandit_core.report.text.grade_text import (
    grade_record,
    grade_sentence,
    kind_rows,
    worst_rows,
)
from bandit_core.store import Store
from bandit_core.studies.plan import MAX_SEEDS
from bandit_core.studies.reuse_choice import require_a_choice
from bandit_core.studies.standard_test import (
    FORM_HELP,
    NAME_HELP,
    Entry,
    card_of,
    cost_of,
    finished_tests,
    leaderboard,
    plan_for,
    read_form,
    start_test,
)
from bandit_core.worlds.episode import MAX_SEED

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
    as_json: bool,
) -> None:
    """Give a model one score, from the standard test. An unfinished test is resumed."""
    store, entry = (
        open_store(),
        Entry(player, name, seeds, form, reuse, fresh, budget_usd, max_calls),
    )
    plan = plan_for(store, entry)
    entry = replace(entry, form=plan.test.form)  # so that a new one is drawn only once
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
    if as_json:
        print_json(card.record() | {"status": progress.status})
    else:
        _print_card(card)
    if out:
        _write_card(card, out)
    if not card.complete:
        say(f"{progress.study.message}\n{RESUMING}".strip(), err=True)
    if not (card.complete and card.score):
        sys.exit(1)


def _print_card(card: Card) -> None:
    say(f"{card.headline}\n{card.explanation}\n")
    print_table(card.skill_rows())
    if margins := {margin: f"{score.mean:z.0f}" for margin, score in card.marks.margins.items()}:
        say(f"\n{HOW_PUZZLES_WORK}")
        print_table([{"Margin": "Score", **margins}])
    if card.games_text:
        say(f"\n{card.games_text}")
    for mistake in card.mistakes:
        say(f"\n{mistake.title} (run {mistake.run.id}):")
        print_table(mistake.table)
        say("\n".join(filter(None, [mistake.facts, mistake.explanation, mistake.quoted])))
    say(f"\n{card.facts}")


def _write_card(card: Card, folder: Path) -> None:
    from bandit_core.report.card import card_files  # slow to import, for its charts

    folder.mkdir(parents=True, exist_ok=True)
    drawn = {card_files.PAGE: card_files.card_page, card_files.PICTURE: card_files.card_picture}
    for name, draw in drawn.items():
        with writing(folder / name) as file:
            file.write(draw(card))
        say(f"Wrote {folder / name}.", err=True)


@click.command("leaderboard")
@click.option(
    "--test",
    "version",
    type=click.IntRange(1, NEWEST),
    help="Default: the newest version that has rows.",
)
@json_option
def leaderboard_command(version: int | None, as_json: bool) -> None:
    """Rank all who have finished the standard test. `import` adds a colleague's row."""
    store = Store()
    version = version or next(iter(finished_tests(store)), NEWEST)
    rows = leaderboard(store, version)
    if as_json:
        print_json({"test": version, "rows": [it.record() for it in rows]})
    elif rows:
        print_table([it.row() for it in rows])
    else:
        say("Nobody has finished the standard test here. Take it with `score`.")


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


@click.command("puzzles")
@click.option("--seed", type=click.IntRange(0, MAX_SEED), default=0, show_default=True)
@click.option(
    "--pairs",
    type=click.IntRange(1, 10_000),
    default=200,
    show_default=True,
    help="In all. The five skills take turns, and so do the seven margins.",
)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))
@json_option
def puzzles_command(seed: int, pairs: int, out: Path, as_json: bool) -> None:
    """Write puzzles with their answers, as JSON lines, for training or another harness."""
    with writing(out) as file:
        file.writelines(f"{json.dumps(row)}\n".encode() for row in puzzle_rows(seed, pairs))
    if as_json:
        print_json({"out": str(out), "pairs": pairs})
    else:
        say(f"Wrote {out}. Pairs: {pairs:,}.")
