"""A study's methods paragraph, from its frozen plan and its runs, with the works that it names."""

from collections.abc import Callable, Iterator
from pathlib import Path

from bandit_core.analysis.player_names import reported_models
from bandit_core.analysis.verdicts.control import has_a_control, strength_of
from bandit_core.analysis.verdicts.planned import StudyResult
from bandit_core.players.player import set_fields, setting_words
from bandit_core.policies.comparators import COMPARATORS, name_of
from bandit_core.prompts.battery import Puzzles
from bandit_core.prompts.variant import Variant
from bandit_core.report.paper.latex import as_latex
from bandit_core.report.paper.section import Section, StudyFacts
from bandit_core.report.study.look_text import adoption_text, looks_text, second_look_text
from bandit_core.report.text.server_text import adaptations
from bandit_core.wording import counted
from bandit_core.worlds.setup import Setup

REFERENCES = Path(__file__).with_name("references.bib")
SOURCES = {  # of the comparators
    "thompson": "thompson1933",
    "ucb1": "auer2002",
    "gittins": "brezzi2002",
    "sliding-ucb": "garivier2011",
    "patient-bandits": "manegueu2020",
    "linucb": "li2010",
    "corrected-thompson": "vernade2017",
    "corrected-posterior-greedy": "vernade2017",
}

Part = str | tuple[str]  # text, or the key of a work that is cited there


def methods(section: Section, study: StudyFacts) -> list[Part]:
    """Write a study's methods paragraph, as pieces of text and the citations between them."""
    result = section.result
    return [
        *_players(result),
        *_design(section, study),
        *_outcome(result, study),
        *_analysis(result, study),
    ]


def _players(result: StudyResult) -> Iterator[Part]:
    """Describe each player: its model, prompt and settings."""
    for player, name in result.names.items():
        if not player.server:
            if name != player.label:
                yield f"The player {name} is {player.label}. "
            own = (group for group in result.groups if group.player == player)
            abandoned = sum(group.abandoned + group.left_out["abandoned"] for group in own)
            if player.logs_calls:  # with no server of ours
                yield f"The workings of {name} were not observed; "
                yield f"it abandoned {counted(abandoned, 'run')}. "
            continue
        runs = [run for group in result.groups if group.player == player for run in group.runs]
        answered = reported_models(runs)
        temperature = player.server.temperature
        varied = {
            key: value for key, value in set_fields(player).items() if key in Variant.model_fields
        }
        yield "One player" if name == player.label else f"The player {name}"
        yield f" is the model {player.model}"
        yield f" on {player.server.hosted.name}" if player.server.hosted else " on a local server"
        if answered:
            yield f", which its server reported as {', '.join(answered)}"
        yield f", with prompt version {player.record()['prompt_version']}"
        yield f" varied ({', '.join(setting_words(varied))}), " if varied else ", "
        if player.shuffled:
            yield "arm labels shuffled by seed, "
        yield f"{player.server.effort} reasoning effort, " if player.server.effort else ""
        yield f"a cap of {player.server.max_tokens:,} tokens an answer and "
        yield "no temperature set. " if temperature is None else f"temperature {temperature:g}. "
        if strength := strength_of(player):
            yield "It was asked once a test for each headline's click rate, after Ye and others"
            yield ("ye2024",)
            yield ". Thompson sampling played from those guesses, scaled to the mean rate of the "
            yield f"other tests and worth {strength:,} readers each. In the primary "
            yield "comparator's place it met a control with equal guesses, paired by test, whose "
            yield "prior an invalid answer also got. "
        dialects = (dialect for run in runs for dialect in run.dialects)
        yield from (f"{sentence} " for sentence in adaptations(dialects))


def _setup_text(setup: Setup) -> str:
    rates = setup.record().get("rates")
    return (
        setup.label
        + ("" if setup.seeds_are_repeats else "; each seed is one test")
        + (f"; click rates {', '.join(f'{rate:.4g}' for rate in rates)}" if rates else "")
    )


def _design(section: Section, study: StudyFacts) -> Iterator[Part]:
    """Describe the plan: its seeds, set-ups and comparators, and when it was frozen."""
    result = section.result
    spans = dict.fromkeys(map(study.design.seeds_of, result.setups))
    seeds = ", ".join(f"{span[0]} to {span[-1]}" for span in spans)
    yield "Each player was to play, at most," if study.design.looks else "Each player played"
    yield f" seeds {seeds} of these set-ups{', in order' if len(spans) > 1 else ''}: "
    yield "; ".join(f"({n}) {_setup_text(setup)}" for n, setup in enumerate(result.setups, start=1))
    for player, name in result.names.items():
        own = [
            result.setups.index(group.setup) + 1
            for group in result.groups
            if group.player == player
        ]
        if len(own) < len(result.setups):
            yield f"; but {name} played only {', '.join(f'({n})' for n in own)}"
    drawn = (id_ for setup in result.setups for id_ in result.drawn_comparators(setup))
    yield ". Comparators played the same episodes. Those shown are "
    for at, id_ in enumerate(dict.fromkeys(drawn)):
        yield (", " if at else "") + COMPARATORS[id_].name
        yield (SOURCES[id_],) if id_ in SOURCES else ""
    yield f". {name_of(study.primary)} was registered as the primary comparator. "
    if study.design.named_contrasts:
        named = "; ".join(comparison.name for comparison in result.comparisons)
        yield f"The plan named its comparisons: {named}. "
    if puzzles := study.design.puzzles:
        asked = sum(job.setup.horizon for job in puzzles)
        kind = "puzzles" if isinstance(puzzles[0].setup, Puzzles) else "probes"
        yield f"As the standard test, it began with {len(puzzles)} runs of {asked} {kind} in all. "
    record = study.record
    yield f"The plan was frozen on {record.created_at[:10]} under the hash {record.id}. "
    if adopted := adoption_text(result, study.adoptions):
        yield f"{adopted} "
    if again := sum(contrast.second_look for contrast in result.family):
        yield f"For {again} of its {counted(len(result.family), 'test')} this is a second look "
        yield f"that was not planned. {second_look_text(result)} "


def _outcome(result: StudyResult, study: StudyFacts) -> Iterator[Part]:
    """Describe what was played: early stops, complete runs, dates and invalid answers."""
    runs = [run for group in result.groups for run in group.runs]
    most = len(study.design.seeds)
    for (player, setup), seeds in result.stops.items():
        on = f" on ({result.setups.index(setup) + 1})" if len(result.setups) > 1 else ""
        if seeds < most:
            yield f"{result.names[player]} stopped after {seeds} seeds{on}. "
    needed = "runs that the looks called for" if study.design.looks else "planned runs"
    yield f"Of {study.planned:,} {needed}, {study.complete:,} are complete and count. "
    if abandoned := sum(group.abandoned for group in result.groups):
        yield f"So do {abandoned:,} abandoned runs, whose unplayed rounds count as random play. "
    if days := sorted({run.created_at[:10] for run in runs}):
        yield f"They began {f'from {days[0]} to {days[-1]}' if days[1:] else f'on {days[0]}'}. "
    if once := [run for run in runs if has_a_control(run.player)]:
        invalid = sum(run.invalid for run in once)
        yield f"Of {len(once):,} sets of guesses, {invalid:,} were invalid. "
    if asked := [run for run in runs if run.player.server and not has_a_control(run.player)]:
        invalid = sum(run.invalid for run in asked)
        rounds = sum(run.rounds for run in asked)
        yield f"In {invalid:,} of the models' {rounds:,} rounds ({invalid / rounds:.1%}) "
        yield "the answer was invalid, and a seeded random arm was played. "


def _analysis(result: StudyResult, study: StudyFacts) -> Iterator[Part]:
    """Describe the statistics: the estimator, interim analyses and Holm's correction."""
    yield "Regret is the sum over rounds of the best arm's true mean less the chosen arm's. "
    yield f"The analysis was fixed with the plan (LLM Bandit's rule {study.record.rule}). "
    yield f"{result.estimator.methods} "
    if result.trends:
        yield "A slope is the mean over seeds of each seed's least-squares slope along a sweep. "
    if looks := looks_text(result, study.design.looks):
        yield f"{looks} Boundaries came from an alpha-spending function of O'Brien and Fleming's "
        yield "shape, with each nominal level carried over to the t-test"
        yield ("lan1983",)
        yield ". "
        for look in result.looks:
            yield f"At {look.seeds} seeds, {len(look.settled)} of {len(look.statistics)} open "
            yield "contrasts were settled. "
    yield "All registered comparisons were corrected as one family by Holm's method"
    yield ("holm1979",)
    if any(setup.fits_exploration_curves for setup in result.setups):
        yield ". Suffix failure and K.MinFrac follow Krishnamurthy and others"
        yield ("krishnamurthy2024",)
    yield "."


def _written(parts: list[Part], text: Callable[[str], str], cite: str) -> str:
    """Join the parts, escaping text with `text`, and putting each citation's key into `cite`."""
    return "".join(text(part) if isinstance(part, str) else cite % part for part in parts) + "\n"


def methods_text(parts: list[Part]) -> str:
    """The methods paragraph as plain text, with each citation's key in square brackets."""
    return _written(parts, str, " [%s]")


def methods_latex(parts: list[Part]) -> str:
    """The methods paragraph as LaTeX, with its citations."""
    return _written(parts, as_latex, r"~\cite{%s}")
