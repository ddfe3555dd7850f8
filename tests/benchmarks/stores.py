"""Stores of many runs: four scripted players on two set-ups, half of them in a study."""

from bandit_core.models.messages import Call, now
from bandit_core.play.start import create_run
from bandit_core.players import make_player
from bandit_core.policies.simulate import simulate
from bandit_core.store import Store
from bandit_core.store.records import Cap
from bandit_core.studies.plan import make_plan
from bandit_core.worlds.game import Game
from tests.loopback import choose
from tests.playing import round_prompt

URL = "http://127.0.0.1:1/v1"
SMALL, LARGE = 200, 2_000
USED = {"input_tokens": 400, "output_tokens": 20, "cost_usd": 0, "answered_by": "scripted"}
USED |= {"ending": "finished", "stop_reason": "stop"}


def turns_of(setup, seed):
    """Greedy's play, as a model's calls and moves, with one invalid answer."""
    game, turns = Game(setup, [seed]), []
    for arm in simulate("greedy", setup, (seed,)).choices[0].tolist():
        asked = (game.played + 1, round_prompt(game.observe()))
        if game.played == 7:
            call, move = Call(*asked, "malformed", 1, "?", **USED), game.move(0, "malformed")
        else:
            answer = {"answer": choose(arm).text, "arm": arm, "reason": "scripted"}
            call, move = Call(*asked, "valid", 1, **answer, **USED), game.move(arm)
        turns.append((call, move))
    return turns


def add_run(store, player, setup, seed, turns, study=None):
    with store.db.transaction():
        run_id = create_run(store, setup, player, seed, study=study)
        for call, _ in turns:
            store.record(run_id, call, [])
        store.record(run_id, None, [move for _, move in turns])
    return run_id


def store_of(folder, runs):
    if (home := folder / f"{runs} runs").exists():
        return home
    store = Store(home)
    players = [{"provider": "local", "model": f"scripted-{n}", "base_url": URL} for n in range(4)]
    fields = {"name": "many", "seeds": runs // 8, "primary": "thompson", "shuffle_labels": False}
    plan = make_plan({**fields, "players": players[:2], "setups": [{}, {"world": "drift"}]})
    study = plan.id
    store.studies.add(study, plan.frozen(), plan.rule)
    store.studies.set_cap(study, Cap(now(), None, None))
    for seed in plan.seeds:
        for setup in dict.fromkeys(setup for _, setup in plan.groups):
            turns = turns_of(setup, seed)
            for n, player in enumerate(
                make_player(**table, shuffle_labels=False) for table in players
            ):
                run_id = add_run(store, player, setup, seed, turns, study if n < 2 else None)
                if seed % 10:
                    store.review(run_id, "rejected" if seed % 10 == 1 else "accepted")
    store.db.close()
    return store.home
