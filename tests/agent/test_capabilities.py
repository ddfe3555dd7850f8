"""Why an agent lost: the measures, the lacks that they name, and the report card."""

import csv
import io
import random
import zipfile
from functools import partial

import pytest

from bandit_core import open_run
from bandit_core.analysis.capabilities.by_run import CAPABILITIES, run_figures
from bandit_core.analysis.capabilities.lacks import capabilities_of
from bandit_core.analysis.capabilities.pull_kinds import kinds_of_pull
from bandit_core.analysis.estimators.estimator import PAIRED
from bandit_core.analysis.verdicts.compare import compare
from bandit_core.analysis.verdicts.planned import unplanned
from bandit_core.bundle.verify import verify
from bandit_core.report.card.capability_card import capability_cards
from bandit_core.studies.preview import preview
from bandit_core.worlds.catalogue import make_setup
from tests.agent.agents import ABLATIONS, agent, record_run
from tests.bundles import exported
from tests.loopback import pull, python
from tests.playing import cli, cli_json, plan_for, played, player_table, run_plan, scripted

TEST = make_setup({"world": "restless"})
TABLE = {"world": "restless", "task": "custom", "horizon": 200, "context_tokens": 2_000}
SMALL = make_setup(TABLE)


def test_each_kind_of_pull_on_a_history_worked_by_hand():
    # Machine 0 pays 2 for a long time and then -2. Machine 1 pays 0, and machine 2 pays -3.
    choices = [0] * 30 + [1, 2, 2] + [0] * 8
    samples = [2] * 30 + [0, -3, -3] + [-2] * 8
    kinds = list(kinds_of_pull(choices, samples, 3, 200))
    assert kinds[1:34] == ["staying"] * 29 + ["looking", "looking", "belief", "staying"]
    assert kinds[-2:] == ["change"] * 2


@pytest.mark.full_size
def test_each_scripted_agent_is_named_for_what_was_taken_from_it(store, server):
    player, chance, means = scripted(server).on(TEST), random.Random(0), {}
    for lacks in ("", *ABLATIONS):
        runs = [record_run(store, TEST, player, seed, lacks) for seed in range(20)]
        studies = [sorted(chance.sample(runs, 10), key=lambda run: run.seed) for _ in range(20)]
        named = [capabilities_of(store, study).lacks[:1] for study in studies]
        assert named.count([lacks] if lacks else []) >= (18 if lacks else 19), lacks
        means[lacks] = {
            name: measure.mean
            for name, measure in capabilities_of(store, runs).measures.items()
            if measure
        }
    for name in CAPABILITIES:
        assert (
            max(ABLATIONS, key=lambda ablation: abs(means[ablation][name] - means[""][name]))
            == name
        )


def test_the_parts_add_up_and_code_that_fails_is_counted(store, server):
    server.script = partial(agent, setup=SMALL, lacks="tool")
    run = played(store, scripted(server), SMALL)
    found = run_figures(store, run)
    assert found["change"] + found["belief"] + found["investigation"] == pytest.approx(run.regret)
    assert found["looking"] + found["staying"] == pytest.approx(found["investigation"])
    assert (found["tool"], found["fallback_regret"]) == (0, 0)
    [card] = cli_json("diagnose", run.id)["capabilities"]
    assert card["tool"] == {"mean": 0, "low": None, "high": None}
    said = cli("diagnose", run.id).output
    assert "behaves" not in said
    assert "pending" not in said


def test_with_no_notes_a_full_context_is_cleared_and_no_sample_goes_unseen(store, server):
    setup = make_setup(TABLE | {"horizon": 60, "no_notes": True})
    server.script = partial(agent, setup=setup)
    run = played(store, scripted(server), setup)
    assert not any(seen.wants_notes for seen in server.seen)
    calls = store.calls_of(run.id)
    first = next(at for at, call in enumerate(calls) if call.conversation == 2)
    assert calls[first - 1].tool_uses[0].result in calls[first].prompt
    assert (run.status, run.invalid, verify(exported(store)).runs) == ("complete", 0, 1)


def three_agents(seen):
    """One needs its sandbox to follow the machines, one has no use for it, and one never moves."""
    has_sandbox, name = len(seen.body["tools"]) > 1, seen.body["model"]
    if name == "fixed":
        return pull(*[0] * 20)
    lacks = "change" if name == "coder" and not has_sandbox else ""
    return agent(seen, SMALL, lacks, look_every=5 if name == "coder" else 40, pulls=4)


@pytest.mark.full_size
def test_a_study_says_who_is_best_and_what_the_sandbox_was_worth(store, server):
    server.script = three_agents
    players = [player_table(server, model=name, name=name) for name in ("coder", "fixed", "plain")]
    setups = [TABLE, TABLE | {"sandbox": "none"}]
    result = run_plan(store, plan_for(server, seeds=6, players=players, setups=setups), 4).result()
    assert len(result.comparisons) == 6 + 6 + 3  # the primary, one set-up's pairs, the sandbox
    [card] = capability_cards(store, result)
    coder, fixed = (
        f"{name}, answered by scripted-1 (sandbox monty)" for name in ("coder", "fixed")
    )
    assert card.sentences[0].startswith(f"{coder} has the least regret")
    worth = {record["name"]: record["tool"].get("worth") for record in card.records}
    assert worth[coder]["settled"]
    assert worth[coder]["low"] > 0
    assert worth[fixed] == {"mean": 0, "low": 0, "high": 0, "settled": False}
    with zipfile.ZipFile(bundle := exported(store)) as files:
        rows = list(csv.DictReader(io.StringIO(files.read("runs.csv").decode("utf-8-sig"))))
        assert card.sentences[0] in files.read("report.html").decode()
    assert all(float(row["investigation"]) > 0 for row in rows)
    assert verify(bundle).runs == 36


def test_a_preview_gives_a_range_until_the_agent_has_runs_of_its_own(store, server):
    server.script = lambda seen: agent(seen, SMALL) if seen.wants_notes else pull(*[0] * 10)
    priced = [player_table(server, input_price=3, output_price=15)]
    plan = plan_for(server, seeds=2, players=priced, setups=[TABLE], fresh=True)
    before, spent = preview(store, plan), run_plan(store, plan).spent_usd
    assert before.least_cost_usd < spent < before.cost_usd
    assert " to $" in before.figures()["Estimated cost"]
    after = preview(store, plan)
    assert (after.cost_usd, after.least_cost_usd) == (pytest.approx(spent), None)


def test_a_transcript_shows_turns_code_output_and_notes_as_text(store, server):
    setup = make_setup(TABLE | {"horizon": 40})

    def script(seen):
        first = len(server.seen) == 1
        return python("print('<script>', 6 * 7)") if first else agent(seen, setup)

    server.script = script
    run = played(store, scripted(server), setup)
    page = cli("audit", "--run", run.id, "--format", "html").output
    assert "<script>" not in page
    for shown in ("6 * 7", "&lt;script&gt; 42", "NOTES [[", "<svg"):
        assert shown in page
    assert page.count('class="pull"') == 40
    assert "--run" in cli("audit", "--format", "html").output


def test_an_agent_that_quits_is_not_cleared(store):
    for seed in range(6):
        with open_run("quitter", seed, world="restless", task="custom", horizon=100) as run:
            for t in range(50):
                run.pull(t // 10)
        store.review(run.id, "accepted")
    [card] = capability_cards(store, unplanned(store, compare(store.runs()), PAIRED))
    assert "leaves many pulls to random play" in card.sentences[0]
    assert "Random play" in card.rows[0]
