"""A study as it stands in the store."""

from collections import Counter
from dataclasses import dataclass, field, replace

from bandit_core.analysis.measures import total_cost
from bandit_core.analysis.player_names import short_names
from bandit_core.analysis.verdicts.planned import StudyResult, judge_study
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.errors import InputError
from bandit_core.models.prices import dollars
from bandit_core.report.paper.section import Section, StudyFacts
from bandit_core.report.text.server_text import waiting_text
from bandit_core.store import Store
from bandit_core.store.records import AnyRun, Budget, Run, Status, Study
from bandit_core.studies.plan import Plan, thaw
from bandit_core.studies.preview import seconds_left
from bandit_core.wording import counted, duration


@dataclass(frozen=True)
class Progress:
    study: Study
    plan: Plan  # with the caps now in force
    runs: list[AnyRun]
    budget: Budget
    spent_usd: float  # as far as it is known
    store: Store = field(compare=False)

    @property
    def unsure_usd(self) -> float:
        """The worst case of calls in flight, and of dropped or killed ones that may be billed."""
        return max(0.0, round(self.budget.held_usd - self.spent_usd, 9))

    @property
    def planned(self) -> int:
        return self.plan.design.run_counts.total()

    @property
    def complete(self) -> int:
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
        """By its own workers, or by an outside agent."""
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
        done = {run.place for run in self.runs if run.status == "complete"}
        jobs = (job for job in self.plan.design.jobs if job.player.outside)
        left = Counter(job.player for job in jobs if job.place not in done)
        how = "Open them under that name, on the plan's set-up, and they count."
        if self.plan.fields.test:
            how = "It goes on with `take_test` or `serve mcp --test`, under that name."
        return "\n".join(
            f"It waits for {counted(n, 'run')} of the outside agent {it.model}. {how}"
            for it, n in left.items()
            if not self.study.recording
        )

    def figures(self, workers: int | None = None) -> dict[str, str]:
        cap, most = self.budget.cap_usd, self.budget.max_calls
        calls = sum(run.calls for run in self.runs) if self.study.recording else self.budget.calls
        left = seconds_left(self.plan, self.runs, self.runs, workers)
        return {
            "Status": self.status,
            "Runs complete": f"{self.complete}/{self.planned}",
            "Calls made": f"{calls:,}" + ("" if most is None else f"/{most:,}"),
            "Spent": self._spent_text(),
            **({"May also be billed": dollars(self.unsure_usd)} if self.unsure_usd else {}),
            "Dollar cap": "none" if cap is None else dollars(cap),
            **({"Time left": duration(left)} if self.status != "complete" else {}),
        }

    def _spent_text(self) -> str:
        if total_cost(self.runs) is not None:
            return dollars(self.spent_usd)
        return f"at least {dollars(self.spent_usd)}" if self.spent_usd else "unknown"

    def grid(self) -> dict[str, list[float]]:
        """For each group, the share of each seed's run that has been played."""
        names = short_names(self.store, planned=self.plan.design.names)
        design = self.plan.design
        shares = {run.place: run.rounds / run.setup.horizon for run in self.runs}
        puzzles, setups = [shares.get(job.place, 0) for job in design.puzzles], design.setup_names
        return ({"Puzzles": puzzles} if puzzles else {}) | {
            names[player] + f" on {setups[setup]}" * (len(setups) > 1): [
                shares.get((player, setup, seed), 0) for seed in design.seeds_of(setup)
            ]
            for player, setup in design.groups
        }

    def result(self) -> StudyResult:
        games = [run for run in self.runs if isinstance(run, Run)]
        return judge_study(self.store, self.plan.design, RULES[self.study.rule], games)

    def section(self) -> Section:
        fields = self.plan.fields
        about = (fields.name, fields.description, fields.primary, self.plan.design)
        return Section(self.result(), StudyFacts(self.study, *about, self.complete, self.planned))


def progress_of(store: Store, study_id: str) -> Progress:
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
    runs = store.all_runs(study_id)
    spent = total_cost(runs)
    if spent is None:
        spent = store.budgets.spent_usd(study.budget)
    return Progress(study, plan, runs, budget, spent, store)
