"""A study's methods paragraph, from its frozen plan and its runs, with the works that it names."""

from collections.abc import Callable, Iterator
from pathlib import Path

from bandit_core.analysis.player_names import reported_models
from bandit_core.analysis.verdicts.planned import StudyResult
from bandit_core.players.player import setting_words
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
    result = section.result
    return [
        *_players(result),
        *_design(section, study),
        *_outcome(result, study),
        *_analysis(result, study),
    ]


def _players(result: StudyResult) -> Iterator[Part]:
    for player, name in result.names.items():
        if not player.server:
            yield f"The player {name} is {player.label}. " * (name != player.label)
            own = (it for it in result.groups if it.player == player)
            abandoned = sum(it.abandoned + it.left_out["abandoned"] for it in own)
            if player.outside:
                yield f"The workings of {name} were not observed; "
                yield f"it abandoned {counted(abandoned, 'run')}. "
            continue
        runs = [run for it in result.groups if it.player == player for run in it.runs]
        answered = reported_models(runs)
        temperature = player.server.temperature
        varied = {key: it for key, it in player.written().items() if key in Variant.model_fields}
        yield "One player" if name == player.label else f"The player {name}"
        yield f" is the model {player.model}"
        yield f" on {player.server.hosted.name}" if player.server.hosted else " on a local server"
        yield f", which its server reported as {', '.join(answered)}" * bool(answered)
        yield f", with prompt version {player.record()['prompt_version']}"
        yield f" varied ({', '.join(setting_words(varied))}), " if varied else ", "
        yield "arm labels shuffled by seed, " * player.shuffled
        yield f"{player.server.effort} reasoning effort, " if player.server.effort else ""
        yield f"a cap of {player.server.max_tokens:,} tokens an answer and "
        yield "no temperature set. " if temperature is None else f"temperature {temperature:g}. "
        if player.asks_once:
            yield "It was asked once a test for each headline's click rate, after Ye and others"
            yield ("ye2024",)
            yield ". Thompson sampling played from those guesses, scaled to the mean rate of the "
            yield f"other tests and worth {player.strength:,} readers each. In the primary "
            yield "comparator's place it met a control with equal guesses, paired by test, whose "
            yield "prior an invalid answer also got. "
        yield from (f"{it} " for it in adaptations(it for run in runs for it in run.dialects))


def _setup_text(setup: Setup) -> str:
    rates = setup.record().get("rates")
    return (
        setup.label
        + "; each seed is one test" * bool(setup.archive)
        + (f"; click rates {', '.join(f'{it:.4g}' for it in rates)}" if rates else "")
    )


def _design(section: Section, study: StudyFacts) -> Iterator[Part]:
    result, spans = section.result, dict.fromkeys(map(study.design.seeds_of, section.result.setups))
    seeds = ", ".join(f"{it[0]} to {it[-1]}" for it in spans)
    yield "Each player was to play, at most," if study.design.looks else "Each player played"
    yield f" seeds {seeds} of these set-ups{', in order' * (len(spans) > 1)}: "
    yield "; ".join(f"({n}) {_setup_text(it)}" for n, it in enumerate(result.setups, start=1))
    for player, name in result.names.items():
        own = [result.setups.index(it.setup) + 1 for it in result.groups if it.player == player]
        if len(own) < len(result.setups):
            yield f"; but {name} played only {', '.join(f'({n})' for n in own)}"
    drawn = (id_ for setup in result.setups for id_ in result.drawn_comparators(setup))
    yield ". Comparators played the same episodes. Those shown are "
    for at, id_ in enumerate(dict.fromkeys(drawn)):
        yield ", " * bool(at) + COMPARATORS[id_].name
        yield (SOURCES[id_],) if id_ in SOURCES else ""
    yield f". {name_of(study.primary)} was registered as the primary comparator. "
    if study.design.named_contrasts:
        yield f"The plan named its comparisons: {'; '.join(it.name for it in result.comparisons)}. "
    if puzzles := study.design.puzzles:
        asked = sum(job.setup.horizon for job in puzzles)
        kind = "puzzles" if isinstance(puzzles[0].setup, Puzzles) else "probes"
        yield f"As the standard test, it began with {len(puzzles)} runs of {asked} {kind} in all. "
    record = study.record
    yield f"The plan was frozen on {record.created_at[:10]} under the hash {record.id}. "
    if adopted := adoption_text(result, study.adoptions):
        yield f"{adopted} "
    if again := sum(it.second_look for it in result.family):
        yield f"For {again} of its {counted(len(result.family), 'test')} this is a second look "
        yield f"that was not planned. {second_look_text(result)} "


def _outcome(result: StudyResult, study: StudyFacts) -> Iterator[Part]:
    runs = [run for group in result.groups for run in group.runs]
    most = len(study.design.seeds)
    for (player, setup), seeds in result.stops.items():
        on = f" on ({result.setups.index(setup) + 1})" * (len(result.setups) > 1)
        yield f"{result.names[player]} stopped after {seeds} seeds{on}. " * (seeds < most)
    needed = "runs that the looks called for" if study.design.looks else "planned runs"
    yield f"Of {study.planned:,} {needed}, {study.complete:,} are complete and count. "
    if abandoned := sum(group.abandoned for group in result.groups):
        yield f"So do {abandoned:,} abandoned runs, whose unplayed rounds count as random play. "
    if days := sorted({run.created_at[:10] for run in runs}):
        yield f"They began {f'from {days[0]} to {days[-1]}' if days[1:] else f'on {days[0]}'}. "
    if once := [run for run in runs if run.player.asks_once]:
        yield f"Of {len(once):,} sets of guesses, {sum(it.invalid for it in once):,} were invalid. "
    if asked := [run for run in runs if run.player.server and not run.player.asks_once]:
        invalid, rounds = sum(it.invalid for it in asked), sum(it.rounds for it in asked)
        yield f"In {invalid:,} of the models' {rounds:,} rounds ({invalid / rounds:.1%}) "
        yield "the answer was invalid, and a seeded random arm was played. "


def _analysis(result: StudyResult, study: StudyFacts) -> Iterator[Part]:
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
    if not all(it.archive or it.tools for it in result.setups):
        yield ". Suffix failure and K.MinFrac follow Krishnamurthy and others"
        yield ("krishnamurthy2024",)
    yield "."


def _written(parts: list[Part], text: Callable[[str], str], cite: str) -> str:
    return "".join(text(it) if isinstance(it, str) else cite % it for it in parts) + "\n"


def methods_text(parts: list[Part]) -> str:
    return _written(parts, str, " [%s]")


def methods_latex(parts: list[Part]) -> str:
    return _written(parts, as_latex, r"~\cite{%s}")
