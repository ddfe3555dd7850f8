"""The store as a stranger may see it: without what only its owner knew.

No number depends on what is left out, so a bundle verifies without it.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from bandit_core.bundle.contents import Contents
from bandit_core.models.messages import Call
from bandit_core.players import read_player
from bandit_core.players.player import Player
from bandit_core.report.text.withheld import FOLDER, mark_of, without_folder
from bandit_core.settings import Json
from bandit_core.store import CallFilter
from bandit_core.store.records import AnyRun, Review, Run, Study
from bandit_core.store.store import Snapshot
from bandit_core.store.study_rows import Studies
from bandit_core.studies.plan import thaw
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.parts.logged_rates import tally_text
from bandit_core.worlds.parts.past_tests import PastTest, read_tests, tests_text
from bandit_core.worlds.playable import Playable
from bandit_core.worlds.setup import Setup

PRIVATE_HELP = (
    "Also share the reasons given in review, the paths of servers' addresses and of models' files, "
    "and a log's file name and the names in it that no player saw, and tests in private forms. It "
    "implies --include-logs."
)
WITHHELD = "(withheld)"
PUBLIC_PART = re.compile(r"api|openai|anthropic|v\d+(beta\d*)?|withheld-\w{4}|")  # of a URL's path
STAND_IN = re.compile(r"Arm 0 \(#\w{4}\)")


class SharedStore(Snapshot):
    """A snapshot with the private parts of these contents withheld.

    Names that a player among these saw are in its prompts, and so stay.
    """

    def __init__(self, whole: Snapshot, contents: Contents) -> None:
        super().__init__(whole.home, whole.db)
        groups = [(run.player, run.setup) for run in contents.all_runs]
        planned = [
            group
            for id_ in contents.studies
            for group in thaw(whole.studies.get(id_).frozen).groups
        ]
        groups += planned
        self._seen = {setup.names for player, setup in groups if player.naming != "hidden"}
        runs = contents.all_runs
        self._played = {_test_id(run.setup, run.seed) for run in runs}
        # A frozen plan records the prompt of its first test.
        asked = planned + [(run.player, run.setup) for run in runs if run.calls or run.rounds]
        self._named = {
            _test_id(setup, setup.seeds[0]) for who, setup in asked if who.naming != "hidden"
        }
        servers = (player.server for player, _ in groups if player.server)
        secrets = {part for server in servers for part in _private_parts(server.base_url)}
        self._secrets = sorted({*secrets, str(Path.home())} - {"/"}, key=len, reverse=True)
        asked_for = (player.model for player, _ in groups if player.server)
        self._models = {*asked_for, *(model for run in runs for model in run.answered_by)}
        unplayed = whole.calls(CallFilter([run.id for run in runs], ["failed"]))
        self._models |= {call.answered_by for _, call in unplayed}  # which a stop's message names
        self._player, self._setup = cache(self._shared_player), cache(self._shared_setup)
        self.studies = _SharedStudies(self)

    def any_run(self, run_id: int) -> AnyRun:
        return self._shared_run(super().any_run(run_id))

    def all_runs(self, study: str | None = None) -> list[AnyRun]:
        return list(map(self._shared_run, super().all_runs(study)))

    def _shared_run(self, run: AnyRun) -> AnyRun:
        return replace(
            run,
            player=self._player(run.player).on(run.setup),
            setup=self._setup(run.setup, run.setup.names, run.setup.seeds[0])
            if isinstance(run, Run)
            else run.setup,
            message=self.shared_text(run.message),
            answered_by=tuple(sorted(map(without_folder, run.answered_by))),
            decision_reason=run.decision_reason and WITHHELD,
        )

    def reviews(self, run_id: int) -> list[Review]:
        return [
            replace(review, reason=review.reason and WITHHELD) for review in super().reviews(run_id)
        ]

    def calls(self, only: CallFilter, skip: int = 0) -> Iterator[tuple[int, Call]]:
        for run_id, call in super().calls(only, skip):
            sent, answered_by = call.sent, without_folder(call.answered_by)
            for model in filter(FOLDER.match, self._models):
                sent = sent.replace(json.dumps(model), json.dumps(without_folder(model)))
            error = self.shared_text(call.error.replace(call.answered_by, answered_by))
            yield run_id, replace(call, error=error, answered_by=answered_by, sent=sent)

    def shared_text(self, message: str) -> str:
        """The message without its private parts.

        An error may quote the server's address, a model's file, or the folder of the store.
        """
        for model in filter(FOLDER.match, self._models):
            message = message.replace(model, without_folder(model))
        for secret in self._secrets:
            message = message.replace(secret, WITHHELD)
        return message

    def shared_plan(self, frozen: str) -> str:
        whole = json.loads(frozen)
        plan = whole["plan"]
        plan["players"] = list(map(_without_private_path, plan["players"]))
        plan["setups"] = list(map(self._without_private_names, plan["setups"]))
        return json.dumps(whole, sort_keys=True)

    def _shared_player(self, player: Player) -> Player:
        return read_player(_without_private_path(player.record()))

    def _shared_setup(self, setup: Setup, names: tuple[str, ...], first_seed: int) -> Setup:
        """The set-up without its private names. The other arguments only key the cache."""
        return (
            make_setup(self._without_private_names(setup.record())) if setup.from_a_log else setup
        )

    def _without_private_tests(self, table: Json) -> Json:
        """Keep the tests that were played, and the first, which a frozen plan records."""
        held, tests = read_tests(table["tally"]), {}
        for seed, (_, base_rate, arms) in held.items():
            if (table["archive"], seed) in self._played or seed == min(held):
                numbered = [(f"Arm {n}", *arm[1:]) for n, arm in enumerate(arms)]
                shown = arms if (table["archive"], seed) in self._named else numbered
                tests[seed] = PastTest(f"Test {seed}", base_rate, shown)
        return table | {"tally": tests_text(tests)}

    def _without_private_names(self, table: Json) -> Json:
        if "tally" not in table:
            return table
        table = {name: value for name, value in table.items() if name != "file"}
        if "archive" in table:
            return self._without_private_tests(table)
        arms, segments = (json.loads(table.get(key) or "{}") for key in ("tally", "segment_tally"))
        if tuple(table.get("spellings") or arms) in self._seen or STAND_IN.match(next(iter(arms))):
            return table
        # With a mark of the whole, so that two logs of equal counts stay two set-ups.
        mark = mark_of(table["tally"] + table.get("segment_tally", ""))
        table.pop("spellings", None)
        table["tally"] = tally_text(
            {f"Arm {n} (#{mark})": counts for n, counts in enumerate(arms.values())}
        )
        if segments:
            numbered = {f"Segment {n}": counts for n, counts in enumerate(segments.values())}
            table["segment_tally"] = tally_text(numbered)
        return table


class _SharedStudies(Studies):
    """The studies, with the private parts of their plans and messages withheld."""

    def __init__(self, store: SharedStore) -> None:
        vars(self).update(vars(store.studies))
        self._store = store

    def get(self, study: str) -> Study:
        found, store = super().get(study), self._store
        return replace(
            found, frozen=store.shared_plan(found.frozen), message=store.shared_text(found.message)
        )


def _test_id(setup: Playable, seed: int) -> tuple[str, int] | None:
    """The hash of the set-up's archive and the seed, which name one past test."""
    return (archive.archive, seed) if (archive := setup.archive) else None


def _private_parts(url: str) -> list[str]:
    """The parts of the URL's path that are not known to be public."""
    return [part for part in urlsplit(url).path.split("/") if not PUBLIC_PART.fullmatch(part)]


def _without_private_path(table: Json) -> Json:
    """A player's record without its model's folder, its workspace or its server's private path."""
    if table.get("base_url"):
        table = table | {"model": without_folder(table["model"])}
    if (workspace := table.get("workspace_id")) and not PUBLIC_PART.fullmatch(workspace):
        table = table | {"workspace_id": f"withheld-{mark_of(workspace)}"}
    if not _private_parts(url := table.get("base_url", "")):
        return table
    parts = urlsplit(url)
    return table | {"base_url": parts._replace(path=f"/withheld-{mark_of(parts.path)}").geturl()}
