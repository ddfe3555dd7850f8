import pytest

from bandit_core.bundle.verify import verify
from bandit_core.errors import InputError
from bandit_core.studies.plan import make_plan
from bandit_core.studies.preview import preview
from bandit_core.worlds.catalogue import make_setup
from tests.bundles import edited, exported, rehashed
from tests.loopback import choose
from tests.pages import all_text, open_app
from tests.playing import cli_json, plan_for, played, player_table, run_plan, scripted

pytestmark = pytest.mark.usefixtures("undrawn_charts")


def no_ai(*ids, **fields):
    usual = {"name": "no-ai", "seeds": 5, "primary": "thompson", "setups": [{"horizon": 60}]}
    players = [{"provider": "comparator", "model": id_} for id_ in ids]
    return make_plan(usual | {"players": players} | fields)


def test_a_paired_plan_keeps_its_released_id():
    fields = {"seeds": 20, "setups": [{"delay": "pareto", "slow_arms": "best"}]}
    paired = no_ai("gittins", analysis="paired", **fields)
    assert paired.id == "1815f7abae2b61c0" != no_ai("gittins", **fields).id


@pytest.mark.full_size
def test_a_new_study_is_adjusted_between_players_too_and_verify_works_it_out_again(store):
    progress = run_plan(store, no_ai("greedy", "thompson"))
    meeting, duel = progress.result().comparisons  # Thompson sampling does not meet itself
    assert (meeting.against, duel.against) == ("Thompson sampling", "Thompson sampling (no AI)")
    for found in (meeting, duel):
        assert found.difference.differences != found.paired.differences
    bundle = exported(store)
    assert verify(bundle).runs == 10
    forged = edited(bundle, "comparisons.csv", r"(primary.*,)-?[\d.]+(,,,,)", r"\g<1>-0.5\2")
    with pytest.raises(InputError, match="adjusted_high"):
        verify(rehashed(forged))
    with pytest.raises(InputError, match="analysis"):
        verify(edited(bundle, "bundle.json", '"rule": 11', '"rule": 10'))


def test_compare_leads_with_the_adjusted_difference_and_keeps_the_paired_one(store):
    for run in run_plan(store, no_ai("greedy")).runs:
        store.review(run.id, "accepted")
    [group] = cli_json("compare", "--horizon", 60)["groups"]
    found = group["versus"]["uniform"]
    assert found["adjusted"]["low"] < found["adjusted"]["mean"] < found["adjusted"]["high"] < 0
    assert (found["verdict"], len(found["adjusted"]["differences"])) == ("beats", 5)
    (app := open_app("compare")).session_state["paired"] = True  # which unfolds it
    page = all_text(app.run())
    assert f"{found['adjusted']['mean']:+.1f}" in page
    assert "is the better estimate" in page
    assert "95% bootstrap" in page
    assert '<td class="short">Greedy</td>' not in page


def test_the_preview_takes_the_spread_from_earlier_runs(store, server):
    server.script = lambda seen: choose(0)  # whose regret is the same on every seed
    plan = plan_for(server, setups=[{"horizon": 60}], shuffle_labels=False)
    guessed = preview(store, plan)
    for seed in range(3):
        played(store, scripted(server), make_setup({"horizon": 60}), seed)
    measured = preview(store, plan)
    assert ("too few earlier" in guessed.spread_from, "its own" in measured.spread_from) == (1, 1)
    assert measured.detectable != guessed.detectable
    sizes = [size.detectable for size in measured.by_seeds]
    assert sizes == sorted(sizes, reverse=True)


def test_the_preview_says_how_many_seeds_a_cap_buys(store, server):
    priced = [player_table(server, max_tokens=20, input_price=1, output_price=1)]
    a_seed = preview(store, plan_for(server, players=priced, seeds=1)).cost_usd
    capped = plan_for(server, players=priced, budget_usd=7.5 * a_seed)
    assert preview(store, capped).seeds_for_budget == 7
    assert preview(store, capped.with_caps(100, 65)).seeds_for_budget == 6
    assert "seeds_for_budget" not in preview(store, plan_for(server)).record()


def test_the_preview_warns_of_a_study_that_can_show_nothing(store, server):
    close = [{"horizon": 10, "rates": [0.5, 0.52]}]
    many = [player_table(server, model=str(n)) for n in range(20)]
    [caution] = preview(store, plan_for(server, players=many, setups=close)).cautions
    assert "no player can differ from the primary comparator by more than 0.1" in caution
    assert preview(store, plan_for(server, seeds=20)).cautions == []
    assert "compares nothing" in preview(store, no_ai("thompson")).cautions[0]


def test_the_preview_allows_for_the_spread_of_both_players(store, server):
    def spread(models):
        plan = plan_for(
            server, players=[player_table(server, model=model) for model in models], seeds=20
        )
        return preview(store, plan).detectable

    # From a t table, for one comparison and for three, on 19 degrees of freedom at 80% power.
    # The factor is a little under the root of 2, since the two share each seed's slow arms.
    assert spread("ab") / spread("a") == pytest.approx(2**0.5 * 3.486 / 2.954, rel=0.05)
