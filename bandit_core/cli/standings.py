"""The leaderboard's command, and the printing of a report card and of two tests compared."""

import sys
from dataclasses import replace
from pathlib import Path

import click

from bandit_core.analysis.scoring.standard import NEWEST
from bandit_core.cli.shared.options import json_option
from bandit_core.cli.shared.output import print_json, print_table, say, writing
from bandit_core.report.card.report_card import HOW_PUZZLES_WORK, Card
from bandit_core.report.leaderboard.two_tests import TwoTests
from bandit_core.store import Store
from bandit_core.studies.testing.leaderboard import find_card, leaderboard

WORSE = 3  # the exit status
DISAGREEMENTS_SHOWN = 3

gate_option = click.option(
    "--fail-if-worse",
    is_flag=True,
    help=f"Exit with {WORSE} if a one-sided test finds the score or any skill worse.",
)


@click.command("leaderboard")
@click.option(
    "--test",
    "version",
    type=click.IntRange(1, NEWEST),
    help="Default: the newest version that has rows.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for a static site: the table, the chart, the cards and the public bundles.",
)
@click.option("--card", metavar="STUDY", help="Print one test's card. Give its id or its name.")
@click.option(
    "--compare", metavar="A B", nargs=2, help="Print test A less test B. Give their ids or names."
)
@gate_option
@json_option
def leaderboard_command(
    version: int | None,
    out: Path | None,
    card: str | None,
    compare: tuple[str, str] | None,
    fail_if_worse: bool,
    as_json: bool,
) -> None:
    """Rank all who have finished the standard test. `import` adds a colleague's row."""
    if fail_if_worse and not compare:
        raise click.UsageError("--fail-if-worse needs --compare, with the two tests.")
    if card and compare:
        raise click.UsageError("Give --card or --compare, and not both.")
    store = Store()
    if out:
        _write_site(store, version, out)
    if card:
        found = replace(find_card(store, card), for_others=True)
        if as_json:
            print_json(found.record())
        else:
            print_card(found)
    elif compare:
        both = TwoTests(*(find_card(store, wanted) for wanted in compare))
        if as_json:
            print_json({"test": NEWEST, "study": both.first.study.id, **both.record()})
        else:
            print_comparison(both)
        if fail_if_worse:
            apply_gate(both)
    else:
        _print_rows(store, version, as_json)


def _print_rows(store: Store, version: int | None, as_json: bool) -> None:
    version, rows = leaderboard(store, version)
    if as_json:
        print_json({"test": version, "rows": [row.record() for row in rows]})
    elif rows:
        print_table([row.row() | {"Study": row.card.study.id} for row in rows])
    else:
        say(f"Nobody has finished version {version} of the standard test here. See `score`.")


def _write_site(store: Store, version: int | None, folder: Path) -> None:
    from bandit_core.bundle.site import INDEX, site_files  # slow to import, for its charts

    for name, content in site_files(store, version):
        folder.mkdir(parents=True, exist_ok=True)
        with writing(folder / name) as file:
            file.write(content)
    say(f"Wrote {folder / INDEX}.", err=True)


def apply_gate(both: TwoTests) -> None:
    """Say whether the first test passes, and exit if it does not."""
    say(both.gate_text, err=True)
    if both.found.worse:
        sys.exit(WORSE)


def print_comparison(both: TwoTests) -> None:
    say(f"{both.headline}\n")
    print_table(both.rows())
    say(f"\n{both.method}\n{both.disagreements_text}".rstrip())
    for row in both.disagreement_rows()[:DISAGREEMENTS_SHOWN]:
        say(f"\n{row['Puzzle']}\nOnly the {row['Chosen by']} took arm {row['Right arm']}, rightly.")


def print_card(card: Card) -> None:
    say(f"{card.headline}\n{card.explanation}\n")
    for row in card.skill_rows():
        skill, score, *words = row.values()
        say(f"{skill}, {score}. " + "\n  ".join(words))
    if margins := {margin: f"{score.mean:z.0f}" for margin, score in card.marks.margins.items()}:
        say(f"\n{HOW_PUZZLES_WORK}")
        print_table([{"Margin": "Score", **margins}])
    if card.games_text:
        say(f"\n{card.games_text}")
    for mistake in card.mistakes:
        say(f"\n{mistake.title} (run {mistake.run.id}):")
        if mistake.is_a_puzzle:
            say("\n".join(f"Arm {': '.join(row.values())}" for row in mistake.table))
        else:
            print_table(mistake.table)
        say("\n".join(filter(None, [mistake.facts, mistake.explanation, mistake.quoted])))
    say(f"\n{card.facts}")
