"""What was recorded is read as recorded, whatever today's code, defaults or libraries are."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import bandit_core
from bandit_core.bundle.verify import verify
from bandit_core.errors import BanditError, InputError
from bandit_core.models import endpoint
from bandit_core.models.wires import chat_completions
from bandit_core.play.sent_requests import request_body
from bandit_core.play.start import create_run
from bandit_core.players import read_player
from bandit_core.players.model_player import ModelPlayer
from bandit_core.players.player import set_fields
from bandit_core.policies import formulas
from bandit_core.policies.comparators import COMPARATORS
from bandit_core.policies.simulate import total_regret
from bandit_core.prompts import judges
from bandit_core.store import Store
from bandit_core.studies.frozen import LEFT_OUT_OF_A_SETUP
from bandit_core.studies.progress import progress_of
from bandit_core.studies.schedule import start_study
from bandit_core.worlds.catalogue import make_setup, setup_settings
from bandit_core.worlds.parts.agent_tools import Tools
from tests.bundles import edited, exported, rehashed
from tests.loopback import Say, pull
from tests.pages import open_app, text_of
from tests.playing import (
    KEY,
    SHORT,
    cli,
    cli_json,
    comparator,
    plan_for,
    played,
    player_table,
    run_plan,
    scripted,
)
from tests.released.scenario import MACHINES, script

EVERY_KIND = Path(__file__).with_name("store-3-every-kind")


@pytest.fixture
def released(home):
    home.mkdir()
    shutil.copy(EVERY_KIND / "bandit.sqlite", home)


def study_named(store, name):
    found = (progress_of(store, id_) for id_ in store.studies.ids())
    return next(progress for progress in found if progress.plan.fields.name == name)


def test_opening_a_released_store_writes_no_row_again(released):
    def rows(path):
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as file:
            return [file.execute(f"SELECT * FROM {table}").fetchall() for table in tables]

    tables = ("runs", "calls", "moves", "reviews", "studies", "caps")
    (store := Store()).all_runs()
    store.db.close()
    for before, after in zip(rows(EVERY_KIND / "bandit.sqlite"), rows(store.db.path), strict=True):
        assert [row[: len(before[0])] for row in after] == before


def test_a_call_shows_what_it_was_sent_though_the_provider_is_rewritten(store, server, monkeypatch):
    server.script = script
    runs = [played(store, scripted(server), setup) for setup in (SHORT, make_setup(MACHINES))]
    monkeypatch.setattr(chat_completions, "write", lambda model, request: {})
    found = [request_body(store, run, n + 1) for run in runs for n in range(run.calls)]
    assert found == [seen.body for seen in server.seen]
    assert not any(KEY.encode() in file.read_bytes() for file in store.home.glob("bandit*"))
    forged = edited(exported(store), "calls.jsonl", '("sent":.*)Round 1 of', r"\1Round 2 of")
    with pytest.raises(InputError, match="does not hold its prompt"):
        verify(rehashed(forged))


@pytest.mark.full_size
def test_a_conversations_requests_take_room_in_step_with_its_length(store, server, provider):
    server.script = lambda seen: pull(0)
    setup = make_setup(MACHINES | {"horizon": 120, "context_tokens": 200_000})
    sizes = [
        len(call.sent)
        for call in store.calls_of(played(store, scripted(server, provider), setup).id)
    ]
    assert len(json.dumps(server.seen[-1].body)) > 50 * max(sizes[1:])


def test_a_call_is_verified_by_the_judge_that_read_it(store, server, monkeypatch):
    server.script = lambda seen: Say("arm 3")
    assert played(store, scripted(server)).invalid == 10
    later = judges.LATEST_JUDGE + 1
    monkeypatch.setitem(judges.JUDGES, later, lambda *_: judges.Judgement("valid", 3))
    monkeypatch.setattr("bandit_core.models.client.LATEST_JUDGE", later)
    assert played(store, scripted(server)).invalid == 0
    assert verify(exported(store)).runs == 2


def test_a_changed_default_changes_no_registered_study(store, server, monkeypatch):
    server.script = script
    players, setups = [player_table(server, "anthropic")], [{**MACHINES, "context_tokens": 8_000}]
    as_written = partial(plan_for, server, seeds=1, players=players, setups=setups)
    before = run_plan(store, as_written(max_calls=2))
    monkeypatch.setitem(
        endpoint.OFFERED, "claude-haiku-4-5", endpoint.Offer("anthropic", "high", 99)
    )
    monkeypatch.setattr(Tools.model_fields["context_tokens"], "default", 9_000)
    Tools.model_rebuild(force=True)
    try:
        assert Tools().context_tokens == 9_000
        plan = progress_of(store, before.study.id).plan
        paused = run_plan(store, plan.with_caps(None, 3))
        scheduler = start_study(
            store, as_written(), {"anthropic": KEY}, None, paused.study.caps[-1]
        )
        scheduler.join(60)
        after = progress_of(store, scheduler.study)
    finally:
        monkeypatch.undo()
        Tools.model_rebuild(force=True)
    assert (after.study.id, after.status, len(after.runs)) == (before.study.id, "complete", 1)
    assert {seen.body["max_tokens"] for seen in server.seen} == {4_096}


def test_a_changed_default_changes_no_stored_player(store, server, monkeypatch):
    before = played(store, scripted(server)).player
    monkeypatch.setattr(ModelPlayer.model_fields["reason_first"], "default", True)
    ModelPlayer.model_rebuild(force=True)
    try:
        assert scripted(server).reason_first
        assert read_player(before.record()) == read_player(set_fields(before)) == before
    finally:
        monkeypatch.undo()
        ModelPlayer.model_rebuild(force=True)


def test_every_setting_that_a_frozen_plan_may_leave_out_has_a_fixed_meaning():
    assert setup_settings().keys() - LEFT_OUT_OF_A_SETUP.keys() == {"horizon", "delay", "task"}


def test_another_normal_sampler_fails_loudly_and_only_for_the_published_tasks(monkeypatch):
    class Changed:
        def __init__(self, seed):
            self.standard_normal = np.random.RandomState(seed).standard_normal

    monkeypatch.setattr(np.random, "default_rng", Changed)
    with pytest.raises(BanditError, match="other normal numbers"):
        make_setup({"world": "restless", "task": "published-smoke"}).episode([5])
    assert make_setup({"world": "restless"}).episode([5]).means.shape == (1, 800, 5)


@patch.dict(COMPARATORS)  # which puts them back in their order
def test_a_comparator_or_world_that_is_gone_breaks_no_list(store):
    store.review(played(store, comparator("gittins")).id, "accepted")
    create_run(store, SHORT, comparator("gittins"), 1)
    played(store, comparator("ucb1"))
    store.db.execute("UPDATE runs SET setup = json_set(setup, '$.world', 'gone') WHERE id = 3")
    del COMPARATORS["gittins"]
    listed = cli("runs")
    assert (listed.exit_code, listed.stdout.count("gittins (no AI)")) == (0, 2)
    assert "Run 3 has a world or a setting that this installation lacks" in listed.stderr
    assert "lacks the comparator gittins" in cli("resume", 2).stderr
    page = text_of(open_app("compare"))
    assert "gittins (no AI) has 1 counted seed" in page
    assert "Runs that are not shown: 1" in page


def test_a_damaged_study_is_a_message_beside_the_others(store, server):
    good = run_plan(store, plan_for(server, seeds=1)).study.id
    store.studies.add("0" * 16, "{}", 1)
    assert "frozen plan is damaged" in text_of(open_app("study"))
    assert "Holm p" in text_of(open_app("study", study=good))


def test_probes_are_no_world():
    with pytest.raises(InputError, match="choose one of clicks"):
        bandit_core.evaluate(formulas.greedy, world="probes")


def test_telling_of_change_beside_ones_own_prompt_is_refused_and_an_old_study_says_so(
    released, server, tmp_path
):
    both = {"told_of_change": True, "system_prompt": "Play."}
    drift = {"world": "drift", "horizon": 10}
    with pytest.raises(InputError, match="told_of_change: A system prompt of your own"):
        create_run(Store(), make_setup(drift), scripted(server, **both), 0)
    (file := tmp_path / "plan.toml").write_text(
        plan_for(server, setups=[drift], prompts=[both]).toml()
    )
    for more in ([], ["--dry-run"]):
        assert "told_of_change: A system prompt of your own" in cli("study", file, *more).stderr
    file.write_text(study_named(Store(), "ignored").plan.toml())
    assert "told only what yours says" in cli("study", file).stdout
    assert server.seen == []


@pytest.mark.full_size
def test_two_sandboxes_are_paired_in_a_new_study_and_an_old_one_keeps_its_rule(released, server):
    server.script = lambda seen: pull(len(seen.body["tools"]))  # machine 2, or 1 with no sandbox
    setups = [
        {**MACHINES, "context_tokens": 9_000, "sandbox": sandbox} for sandbox in ("monty", "none")
    ]
    progress = run_plan(store := Store(), plan_for(server, setups=setups), workers=4)
    *_, duel = comparisons = progress.result().comparisons
    means = make_setup(MACHINES).episode(range(5)).shuffled(range(5)).means.sum(axis=1)
    assert (len(comparisons), duel.against.endswith("with sandbox none")) == (3, True)
    assert duel.paired.differences == pytest.approx(means[:, 1] - means[:, 2])
    assert len(study_named(store, "sandboxes").result().comparisons) == 2
    assert verify(exported(store, progress.study.id)).runs == 10


def test_a_comparator_that_is_defined_again_is_played_again(monkeypatch):
    total_regret("ucb1", SHORT, [0])
    always_5 = replace(
        COMPARATORS["ucb1"], policy=lambda seen, draws: seen.pulls * 0 + np.eye(10)[5]
    )
    monkeypatch.setitem(COMPARATORS, "ucb1", always_5)
    assert cli_json("baselines", "--horizon", 10, "--seeds", 1)["policies"]["ucb1"]["per_seed"] == [
        0
    ]
