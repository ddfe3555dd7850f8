"""A bundle outlives the code's wording, and no edit to its evidence gets through."""

import json
import re
import threading
from pathlib import Path

import pytest

from bandit_core.bundle import export
from bandit_core.bundle import result_tables as tables
from bandit_core.bundle.format import NEWEST
from bandit_core.bundle.mismatch import Mismatch
from bandit_core.bundle.verify import import_bundle, verify
from bandit_core.errors import InputError
from bandit_core.play.start import create_run, play
from bandit_core.report.charts import palette
from bandit_core.report.paper import document
from bandit_core.report.templates import filled
from bandit_core.store import Store
from bandit_core.studies.plan import plan_id
from tests.bundles import edited, exported, files_of, rehashed, zipped
from tests.loopback import round_robin
from tests.playing import SHORT, cli, cli_json, plan_for, run_plan, scripted, wait_until

RELEASED = Path(__file__).parents[1] / "released"
FORMAT_1 = RELEASED / "store-3-bundle-1" / "bundle.zip"
EVERY_KIND = RELEASED / "store-3-every-kind" / "bundle.zip"


@pytest.fixture(scope="module")
def latest(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("latest format"))
    with FORMAT_1.open("rb") as file:
        import_bundle(store, file)
    return files_of(exported(store))


@pytest.fixture(params=[1, NEWEST])
def bundle(request, latest):
    files = files_of(FORMAT_1) if request.param == 1 else latest
    assert json.loads(files["bundle.json"])["format"] == request.param
    return zipped(files)


@pytest.mark.full_size
def test_it_verifies_after_the_code_rewords_recolours_and_adds_a_column(bundle, store, monkeypatch):
    def reworded(template, **values):
        return filled(template, **values).replace("<h2>Method", "<h2>How it was done")

    monkeypatch.setattr(document, "filled", reworded)
    monkeypatch.setattr(palette, "PALETTE", ("#654321", "#123456"))
    usual = tables.runs_table
    monkeypatch.setattr(tables, "runs_table", lambda *of: ({**row, "new": 7} for row in usual(*of)))
    assert import_bundle(store, bundle).added == 11
    newer = files_of(exported(store))
    assert "How it was done" in newer["report.html"]
    assert "#123456" in newer["report.html"]
    assert newer["runs.csv"].splitlines()[0].endswith(",new")
    monkeypatch.setattr(tables, "runs_table", usual)
    assert verify(zipped(newer)).runs == 11  # and the older code opens the newer bundle


def test_it_verifies_after_a_reader_rewords_recolours_and_adds_a_column(bundle):
    files = files_of(bundle)
    files["report.html"] = re.sub(r"#\w{6}", "#000000", files["report.html"]).replace("the", "a")
    files["moves.csv"] = "\ufeff" + files["moves.csv"].replace("\r\n", ",mine\n")
    hashed = "files" in json.loads(files["bundle.json"])
    assert verify(zipped(files)).altered == ["moves.csv", "report.html"] * hashed


@pytest.mark.parametrize(
    ("name", "pattern", "replacement", "named"),
    [
        ("calls.jsonl", r'(\\"arm\\": ?)[0-8],', r"\g<1>9,", r"call \d+: the arm"),
        ("runs.jsonl", r'"arm":[0-8],', '"arm":9,', r"round \d+: the arm"),
        ("moves.csv", r",0\.38,", ",0.380001,", r"moves.csv, line \d+: the regret"),
        ("moves.csv", r",0\.38,", ",nan,", r"moves.csv, line \d+: the regret"),
        ("moves.csv", r"(?s).+", lambda table: "\n" * table[0].count("\n"), "no header"),
        ("moves.csv", r"\n.*\n", "\n", "moves.csv, line 2"),
        ("moves.csv", r"\n(.*\n)$", r"\n\1\1", "other rows"),
        ("moves.csv", r"(?s).*", "", "other rows"),
        ("moves.csv", "regret", "sorrow", "lacks the column regret"),
        ("moves.csv", "fallback", "fallback,regret", "a column twice"),
        ("comparisons.csv", ",open", ",beats", "the verdict"),
        ("comparisons.csv", "UCB1", "Greedy", "the against"),
        ("runs.csv", ",accepted,", ",rejected,", "the decision"),
        ("bundle.json", '"max_calls": 99', '"max_calls": 98', "max_calls"),
    ],
)
@pytest.mark.full_size
def test_one_edit_fails_it_though_the_hashes_are_mended(bundle, name, pattern, replacement, named):
    with pytest.raises(Mismatch, match=named):
        verify(rehashed(edited(bundle, name, pattern, replacement)))


def test_an_edited_plan_or_a_stray_file_fails_it(bundle):
    [plan] = [name for name in files_of(bundle) if name.startswith("plan-")]
    with pytest.raises(Mismatch, match="the plan"):
        verify(rehashed(edited(bundle, plan, "seeds = 5", "seeds = 6")))
    with pytest.raises(Mismatch, match=r"not exported, more\.csv"):
        verify(zipped(files_of(bundle) | {"more.csv": ""}))


def test_a_backdated_study_fails_it_with_or_without_its_report(latest):
    files = files_of(
        edited(zipped(latest), "bundle.json", '"created_at": "20', '"created_at": "19')
    )
    for without in ("", "report.html"):
        with pytest.raises(Mismatch, match=r"time of freezing|created_at|lacks report\.html"):
            verify(zipped({name: text for name, text in files.items() if name != without}))


def test_the_hashes_catch_what_no_number_follows_from(latest):
    with pytest.raises(Mismatch, match=r"calls\.jsonl: the SHA-256"):
        verify(edited(zipped(latest), "calls.jsonl", '"stop_reason":"stop"', '"stop_reason":""'))
    with pytest.raises(InputError, match="format 1 has no hashes"):
        verify(edited(zipped(latest), "bundle.json", f'"format": {NEWEST}', '"format": 1'))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [("calls.jsonl", '"judge":1', '"judge":99'), ("bundle.json", '"rule": 1', '"rule": 99')],
)
def test_a_judge_or_rule_from_a_later_version_asks_for_an_upgrade(latest, name, old, new):
    with pytest.raises(InputError, match=r"99, which this version lacks\. Upgrade"):
        verify(rehashed(edited(zipped(latest), name, old, new)))


@pytest.mark.parametrize("frozen", ["{}", "[]", "", '{"plan": {}}', '{"plan": {"setups": 1}}'])
def test_a_damaged_frozen_plan_is_a_message(bundle, frozen):
    manifest = json.loads(files_of(bundle)["bundle.json"])
    manifest["studies"][0] |= {"frozen": frozen, "id": plan_id(frozen)}
    with pytest.raises(InputError, match="frozen plan is damaged"):
        verify(zipped(files_of(bundle) | {"bundle.json": json.dumps(manifest)}))


def test_an_export_is_of_one_moment_though_a_run_plays_through_it(store, server, monkeypatch):
    allowed = threading.Semaphore(4)
    server.script = lambda seen: allowed.acquire(timeout=60) and round_robin(seen)
    worker = play(store, create_run(store, SHORT, scripted(server), 0))
    wait_until(lambda: store.run(1).rounds == 4)
    usual = export._call_lines

    def once_the_run_has_ended(*arguments):
        allowed.release(6)
        worker.join(60)
        return usual(*arguments)

    monkeypatch.setattr(export, "_call_lines", once_the_run_has_ended)
    early, other = exported(store), Store(store.home / "other")
    assert (store.run(1).status, import_bundle(other, early).added) == ("complete", 1)
    assert (other.run(1).status, other.run(1).rounds, other.run(1).calls) == ("stopped", 4, 4)
    assert (import_bundle(other, exported(store)).added, other.run(1).status) == (1, "complete")


@pytest.mark.full_size
def test_a_fresh_report_comes_from_the_store_or_from_a_bundle_that_verifies(
    store, server, tmp_path
):
    study = run_plan(store, plan_for(server, name="mine")).study.id
    forged = edited(exported(store), "report.html", "Study: mine", "Study: forged")
    (file := tmp_path / "bundle.zip").write_bytes(forged.getvalue())
    assert "not evidence" in cli("verify", file).output
    for number, source in enumerate([[file], ["--study", study]]):
        cli_json("report", *source, "--out", tmp_path / "new" / str(number))
    one, other = ((tmp_path / "new" / name / "report.html").read_text("utf-8") for name in "01")
    assert (one, "Study: mine" in one, one.count("<svg")) == (other, True, 5)
    file.write_bytes(edited(forged, "moves.csv", r",0\.38,", ",0,").getvalue())
    assert not cli_json("report", file, "--out", tmp_path / "bad", exit_code=1)["verified"]
    assert not (tmp_path / "bad").exists()
