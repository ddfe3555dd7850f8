import pytest

from bandit_core.analysis.twins.choice_model import Lapsing
from bandit_core.errors import InputError
from bandit_core.policies import formulas
from bandit_core.policies.simulate import simulate
from bandit_core.studies.plan import plan_id, thaw
from bandit_core.studies.preview import preview
from bandit_core.worlds.catalogue import make_setup
from tests.playing import ROOT, read_plan

PLAN = """
name = "two-models"
seeds = 20
primary = "thompson"
budget_usd = 5.0

[[players]]
provider = "anthropic"
model = "claude-haiku-4-5"
base_url = "http://127.0.0.1:1"

[[players]]
provider = "local"
model = "my-model"
base_url = "http://127.0.0.1:2/v1"

[[setups]]
delay = "pareto"
horizon = 200
"""


def id_of(text):
    return plan_id(read_plan(text.encode()).frozen())


def test_a_plan_keeps_its_hash_however_it_is_saved_or_capped():
    same = [
        "\ufeff" + PLAN.replace("\n", "\r\n"),
        PLAN.replace("seeds", "Seeds")
        .replace('"pareto"', '"Pareto"')
        .replace("base_url", "base-url"),
        PLAN.replace("horizon = 200", "# the default"),
        PLAN.replace("5.0", "50"),
        read_plan(PLAN.encode()).toml(),
        thaw(read_plan(PLAN.encode()).frozen()).toml(),
    ]
    assert {id_of(text) for text in same} == {id_of(PLAN)}


def test_an_edited_plan_is_a_new_study():
    edits = [("20\n", "21\n"), ("thompson", "ucb1"), ("my-model", "other"), ("pareto", "loss")]
    texts = [PLAN, PLAN + "[[prompts]]\nreason_first = true", *(PLAN.replace(*e) for e in edits)]
    assert len({id_of(text) for text in texts}) == len(texts)


def test_the_example_plan_keeps_its_hash():
    # A new hash would make a half-played study start, and be paid for, again.
    plan = read_plan(b'analysis = "paired"\n' + (ROOT / "data/example-plan.toml").read_bytes())
    assert plan.id == "a2566d88da6a1678"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = 20", 'seeds = "20"', "^seeds: "),
        ("seeds = 20", "seeds = 2000000", "^seeds: .*1,000"),
        ("seeds = 20", "seed = 20", "seed: there is no such setting"),
        ("5.0", "nan", "^budget_usd: "),
        ("thompson", "oracle", "^primary: .*thompson"),
        ("horizon = 200", "horizon = 2", "^Set-up 1: horizon: "),
        ("horizon = 200", "horizn = 200", "^Set-up 1: horizn: "),
        ('model = "my-model"', "model = 3", "^Player 2: model: "),
        ('model = "my-model"', 'model = "m"\napi_key = "x"', "^Player 2: api_key: "),
        ("http://127.0.0.1:1", "https://example.com", "^Player 1: .*goes only to"),
        ("claude-haiku-4-5", "claude-unpriced", "claude-unpriced is not known.*input_price"),
        (
            "[[setups]]",
            "[[prompts]]\n[[prompts]]\ntold_of_change = true\n[[setups]]",
            "prompt 2: told",
        ),
        ("[[setups]]", "[[setups]", "not valid TOML.*line 17"),
        ("name", "#" * 1_000_000 + "\nname", "over 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_named_with_its_field(old, new, message):
    with pytest.raises(InputError, match=message):
        read_plan(PLAN.replace(old, new).encode()).check_new()


def test_the_preview(store):
    found = preview(store, read_plan(f'analysis = "paired"{PLAN}'.encode()))
    assert (found.runs, found.calls, found.seconds) == (40, 8000, 4000 * 2)
    assert found.cost_usd == pytest.approx(20 * 0.109, rel=0.25)
    ours, theirs = (
        simulate(side, make_setup({}), range(1_000), policy).regret[:, -1]
        for side, policy in (
            ("player", Lapsing(formulas.greedy, 0.05)),
            ("rival", formulas.thompson),
        )
    )
    spread = (ours - theirs).std(ddof=1)
    # From a t table, for three comparisons on 19 degrees of freedom at 80% power.
    assert found.detectable == pytest.approx((2.625 + 0.861) * spread / 20**0.5, rel=0.001)
