"""Commands that write positions with their answers, to train on."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import get_args

import click

from bandit_core.cli.shared.help import Command
from bandit_core.cli.shared.options import json_option, one_of, optional_setup_options
from bandit_core.cli.shared.output import print_json, say, writing
from bandit_core.report.tables.puzzle_rows import puzzle_rows
from bandit_core.training.dataset import MAX_ROWS, Kind, dataset_rows
from bandit_core.worlds.episode import MAX_SEED
from bandit_core.worlds.setup import Setup

seed_option = click.option("--seed", type=click.IntRange(0, MAX_SEED), default=0, show_default=True)
out_option = click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path))


@click.command("dataset", cls=Command)
@optional_setup_options
@seed_option
@click.option("--rows", type=click.IntRange(1, MAX_ROWS), default=1_000, show_default=True)
@click.option(
    "--kind",
    type=one_of(get_args(Kind)),
    help="Default: games where a set-up's flags are given, and otherwise both, as in the test.",
)
@click.option(
    "--think-first",
    is_flag=True,
    help="Put the reason first, in steps, as `score --think-first` asks.",
)
@out_option
@json_option
def dataset_command(
    setup: Setup | None,
    seed: int,
    rows: int,
    kind: Kind | None,
    think_first: bool,
    out: Path,
    as_json: bool,
) -> None:
    """Write prompts, best answers and every arm's cost, as JSON lines for a trainer."""
    kind = kind or ("games" if setup else "both")
    _write_lines(out, dataset_rows(seed, rows, kind, setup, think_first))
    if as_json:
        print_json({"out": str(out), "rows": rows})
    else:
        say(f"Wrote {out}. Rows: {rows:,}.")


@click.command("puzzles")
@seed_option
@click.option(
    "--pairs",
    type=click.IntRange(1, 10_000),
    default=200,
    show_default=True,
    help="In all. The five skills take turns, and so do the seven margins.",
)
@out_option
@json_option
def puzzles_command(seed: int, pairs: int, out: Path, as_json: bool) -> None:
    """Write puzzles with their answers, as JSON lines, for another harness."""
    _write_lines(out, puzzle_rows(seed, pairs))
    if as_json:
        print_json({"out": str(out), "pairs": pairs})
    else:
        say(f"Wrote {out}. Pairs: {pairs:,}.")


def _write_lines(out: Path, rows: Iterable[object]) -> None:
    with writing(out) as file:
        file.writelines(f"{json.dumps(row)}\n".encode() for row in rows)
