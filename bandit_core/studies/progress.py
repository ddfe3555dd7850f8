"""A study as it stands in the store."""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import partial

from bandit_core.analysis.measures import total_cost
from bandit_core.analysis.player_names import planned_names
from bandit_core.analysis.verdicts.looks import judge_looks
from bandit_core.analysis.verdicts.planned import StudyResult, judge_study
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.errors import InputError
from bandit_core.models.prices import cap_dollars, dollars
from bandit_core.play.estimate import estimate
from bandit_core.report.paper.section import Section, StudyFacts
from bandit_core.report.text.server_text import waiting_text
from bandit_core.store import Store
from bandit_core.store.records import Adoption, AnyRun, Budget, Run, Status, Study
from bandit_core.studies.adoption import second_looks
from bandit_core.studies.forecasts.pace import seconds_left
from bandit_core.studies.outlay import outlay
from bandit_core.studies.plan import Plan, thaw
from bandit_core.studies.reuse_choice import price_text
from bandit_core.wording import counted, duration, listed
from bandit_core.worlds.named_setups import setup_name


@dataclass(frozen=True)
class Progress:
    """A study's plan, runs and spending so far."""

    study: Study
    plan: Plan  # with the caps now in force, and the stops that its looks have made
    runs: list[AnyRun]  # that the plan needs
    adoptions: dict[int, Adoption]  # by run
    budget: Budget
    store: Store = field(compare=False)

    @property
    def bought(self) -> list[AnyRun]:
        """The runs that were played for this study."""
        return [run for run in self.runs if run.id not in self.adoptions]

    @property
    def spent_usd(self) -> float:
        """The dollars spent on the study, as far as they are known."""
        spent = total_cost(self.bought)
        return self.store.budgets.spent_usd(self.study.budget) if spent is None else spent

    @property
    def unsure_usd(self) -> float:
        """The worst case of calls in flight, and of dropped or killed ones that may be billed."""
        return max(0.0, round(self.budget.held_usd - self.spent_usd, 9))

    @property
    def planned(self) -> int:
        """The number of runs that the plan needs."""
        return self.plan.design.run_counts.total()

    @property
    def complete(self) -> int:
        """The number of its runs that are complete."""
        return sum(run.status == "complete" for run in self.runs)

    @property
    def status(self) -> Status:
        if self.complete == self.planned:
            return "complete"
        if self.study.active:
            return "running"
        return "paused" if self.study.pausing else "stopped"

    @property
    def is_going_on(self) -> bool:
        """Whether it is being played, by its own workers or by an outside agent."""
        return self.study.active or any(run.active for run in self.runs)

    @property
    def retrying(self) -> list[str]:
        """What the runs under way are waiting for."""
        names = self.plan.design.names
        active = (run for run in self.runs if run.active)
        texts = ((run, f"{waiting_text(run)} {run.message}".strip()) for run in active)
        return list(dict.fromkeys(f"{names[run.named_as]}: {text}" for run, text in texts if text))

    @property
    def awaited(self) -> str:
        """What the study needs from outside agents, which it cannot start itself."""
        if all(player.unattended for player in self.plan.design.names):
            return ""
        done = {run.place for run in self.runs if run.status == "complete"}
        jobs = (job for job in self.plan.design.jobs if not job.player.unattended)
        left = Counter(job.player for job in jobs if job.place not in done)
        how = "Open them under that name, on the plan's set-up, and they count."
        if self.plan.design.looks:
            how += " A look may end it sooner: run the plan again to take one."
        if self.plan.fields.test:
            how = "It goes on with `take_test` or `serve mcp --test`, under that name."
        return "\n".join(
            f"It waits for {counted(n, 'run')} of the outside agent {player.model}. {how}"
            for player, n in left.items()
            if not self.study.recording
        )

    @property
    def why_stopped(self) -> str:
        """What holds the study up, or why nobody is playing it. Empty if all is well."""
        if self.study.message or self.status in ("complete", "running") or self.awaited:
            return self.study.message
        if self.study.recording:
            return "This recording was exported before it was complete."
        if self.study.pausing:
            return "It was paused. All that was played is kept."
        return "The program that was playing it has ended. All that was played is kept."

    @property
    def early_stop_text(self) -> str:
        """Say that looks have stopped it early, and what that saved. Empty if none has."""
        design = self.plan.design
        if not (spared := replace(design, stops={}).run_counts - design.run_counts):
            return ""
        saved = outlay(spared, partial(estimate, self.store))
        at = listed(
            [
                str(seeds)
                for seeds in sorted(
                    {design.stops[group] for group in design.groups if group in spared}
                )
            ]
        )
        whose = "It" if len(spared) == len(design.groups) else "Part of it"
        said = (
            f"{whose} stopped early, once settled, at {at} of {len(design.seeds)} seeds. That "
            f"saved {counted(saved.runs, 'run')}"
        )
        return f"{said}: about {price_text(saved)}." if saved.calls else f"{said}."

    def figures(self, workers: int | None = None) -> dict[str, str]:
        """Format its status, runs, calls, spending and time left for display, by label."""
        cap, most = self.budget.cap_usd, self.budget.max_calls
        calls = sum(run.calls for run in self.bought) if self.study.recording else self.budget.calls
        left = self.status != "complete" and duration(
            seconds_left(self.store, self.plan, self.runs, self.runs, workers)
        )
        return {
            "Status": "settled early"
            if self.status == "complete" and self.early_stop_text
            else self.status,
            "Runs complete": f"{self.complete}/{self.planned}",
            **({"Adopted": str(len(self.adoptions))} if self.adoptions else {}),
            "Calls made": f"{calls:,}" + ("" if most is None else f"/{most:,}"),
            "Spent": self._spent_text(),
            **({"May also be billed": dollars(self.unsure_usd)} if self.unsure_usd else {}),
            "Dollar cap": "none" if cap is None else cap_dollars(cap),
            **({"Time left": left} if left else {}),
        }

    def _spent_text(self) -> str:
        if total_cost(self.bought) is not None:
            return dollars(self.spent_usd)
        return f"at least {dollars(self.spent_usd)}" if self.spent_usd else "unknown"

    def grid(self) -> dict[str, list[float]]:
        """For each group, the share of each seed's run that has been played."""
        names = planned_names(self.store, self.plan.design.names, self.runs)
        design = self.plan.design
        shares = {run.place: run.rounds / run.setup.horizon for run in self.runs}
        puzzles = [shares.get(job.place, 0) for job in design.puzzles]
        setups = design.setup_names
        rows = {"Puzzles": puzzles} if puzzles else {}
        for player, setup in design.groups:
            name = str(names[player])
            if len(setups) > 1:
                name += f" on {setup_name(setup, setups[setup])}"
            if (player, setup) in design.stops:
                name += ", settled"
            rows[name] = [shares.get((player, setup, seed), 0) for seed in design.seeds_of(setup)]
        return rows

    def result(self) -> StudyResult:
        """Judge the runs so far, by the study's registered rule of analysis."""
        games = [run for run in self.runs if isinstance(run, Run)]
        seen = second_looks(self.store, self.plan, games)
        judge = judge_looks if self.plan.design.looks else judge_study
        return judge(self.store, self.plan.design, RULES[self.study.rule], games, seen)

    def section(self) -> Section:
        """Gather the study's result and facts, as a section of a report."""
        fields = self.plan.fields
        about = (fields.name, fields.description, fields.primary, self.plan.design)
        facts = StudyFacts(self.study, *about, self.complete, self.planned, self.adoptions)
        return Section(self.result(), facts)


def progress_of(store: Store, study_id: str) -> Progress:
    """Read a study's progress from the store. Raises if this installation cannot open its plan."""
    study = store.studies.get(study_id)
    budget = store.budgets.get(study.budget)
    try:
        plan = replace(thaw(study.frozen), registered_as=study_id)  # even with parts withheld
        plan = plan.with_caps(budget.cap_usd, budget.max_calls)
    except InputError as error:
        raise InputError(
            f"Study {study_id} cannot be opened by this installation. Use the one that played it, "
            f"or choose another study (--study). Details: {error}"
        ) from None
    stops = {group: seeds for group, seeds in zip(plan.groups, study.stops, strict=False) if seeds}
    plan = replace(plan, design=replace(plan.design, stops=stops))
    runs = store.all_runs(study_id)
    adoptions = store.studies.adoptions(study_id)
    if stops:
        runs = [run for run in runs if run.place in plan.design.places]
    adopted = (run.id for run in runs if run.id in adoptions)
    adoptions = {
        run_id: adoptions[run_id] for run_id in adopted if not adoptions[run_id].is_its_own
    }
    return Progress(study, plan, runs, adoptions, budget, store)
