"""What every kind of player promises."""

import json

import pytest

from bandit_core.bundle.verify import verify
from bandit_core.errors import InputError
from bandit_core.play.estimate import estimate
from bandit_core.play.person_turn import choose
from bandit_core.play.session import Session
from bandit_core.play.start import create_run
from bandit_core.play.turns import turns
from bandit_core.players import PERSON, read_player
from bandit_core.players.model_player import AgentPlayer, ModelPlayer
from bandit_core.players.no_ai import ComparatorPlayer, PersonPlayer
from bandit_core.players.player import UNSET, set_fields
from bandit_core.worlds.catalogue import make_setup
from tests.bundles import exported
from tests.playing import SHORT, comparator, scripted
from tests.released.scenario import MACHINES, script

pytestmark = pytest.mark.usefixtures("undrawn_charts")

# An outside agent takes its own turns, and has tests/adapters.
KINDS = (ModelPlayer, AgentPlayer, ComparatorPlayer, PersonPlayer)


@pytest.fixture(params=KINDS, ids=lambda kind: kind.__name__)
def group(request, server):
    server.script = script
    groups = [(player, SHORT) for player in (scripted(server), comparator("thompson"), PERSON)]
    groups.append((scripted(server), make_setup(MACHINES)))
    [found] = [(player.on(on), on) for player, on in groups if type(player.on(on)) is request.param]
    return found


def play_on(store, run_id, most_turns):
    run = store.run(run_id)
    if run.player.unattended:
        for _, turn in zip(range(most_turns), turns(store, run_id, ""), strict=False):
            turn.commit()
    else:
        for number in range(run.rounds + 1, run.rounds + 1 + most_turns):
            choose(store, run_id, number, number % 3)


def test_it_holds_only_its_own_fields_and_prints_every_released_key(group):
    player, setup = group
    assert ("base_url" in vars(player)) == bool(player.server)
    assert ("hide_pending" in vars(player)) == bool(player.server and not setup.tools)
    assert player.record().keys() >= {"provider", "model", *UNSET}
    for record in (player.record(), set_fields(player)):
        assert read_player(json.loads(json.dumps(record))).on(setup) == player
    with pytest.raises(InputError):
        read_player(player.record() | {"mood": "good"})


def test_it_plays_the_same_turn_by_turn_as_in_one_go_and_its_run_verifies(store, group):
    player, setup = group
    whole, pieces = (create_run(store, setup, player, 4) for _ in range(2))
    play_on(store, whole, 100)
    while store.run(pieces).status != "complete":
        play_on(store, pieces, 1)
    assert len(store.moves(whole)) == setup.horizon
    assert store.moves(pieces) == store.moves(whole)
    assert store.run(whole).player == player
    assert (
        bool(store.run(whole).calls)
        == bool(estimate(store, player, setup).calls)
        == bool(player.server)
    )
    assert ("no AI" in player.label) == (not player.server)
    assert verify(exported(store)).runs == 2


def test_a_session_writes_nothing_until_it_commits_and_no_pull_outside_the_game(store):
    session = Session(store, store.run(create_run(store, SHORT, PERSON, 0)))
    with pytest.raises(InputError, match="from 0 to 9"):
        session.pull(10)
    session.pull(1)
    assert (store.moves(1), session.seen.round) == ([], 2)
    session.roll_back()
    while not session.over:
        session.pull(2)
    session.commit()
    with pytest.raises(InputError, match="all its rounds"):
        session.pull(2)
    assert [move.arm for move in store.moves(1)] == [2] * 10
