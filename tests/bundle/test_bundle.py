import csv
import io
import re

import pytest

from bandit_core.bundle import read
from bandit_core.bundle.mismatch import Mismatch
from bandit_core.bundle.verify import import_bundle, verify
from bandit_core.errors import InputError, StoreError
from bandit_core.play.start import play
from bandit_core.store import CallFilter, Store
from bandit_core.studies.progress import progress_of
from bandit_core.worlds.catalogue import make_setup
from tests.bundles import edited, exported, files_of, zipped
from tests.loopback import Raw, Say, choose, pull, python
from tests.playing import (
    KEY,
    by_the_table,
    cli,
    cli_json,
    comparator,
    plan_for,
    played,
    player_table,
    run_plan,
    scripted,
)

RESTLESS = {"world": "restless", "task": "custom", "horizon": 20, "context_tokens": 1000}


def any_world(seen):
    if "tools" not in seen.body:
        return by_the_table(seen)
    if seen.wants_notes:
        return Say("notes")
    return Say("Thinking.", uses=pull(1, 9, 2).uses + python("print(6 * 7)").uses)


def files_but_for_the_source(importer):
    """What it exports, without the one source that marks all its runs as imported."""
    assert {run.source for run in importer.runs()} == {importer.run(1).uid}
    importer.db.execute("UPDATE runs SET source = ''")
    return files_of(exported(Store(importer.home)))


@pytest.mark.full_size
def test_every_world_and_provider_exports_verifies_and_imports_once(
    store, server, provider, tmp_path
):
    server.script = lambda seen: Raw(500) if len(server.seen) == 3 else any_world(seen)
    setups = [{"horizon": 10}, {"world": "drift", "horizon": 10}, RESTLESS]
    players = [player_table(server, provider), {"provider": "comparator", "model": "greedy"}]
    progress = run_plan(store, plan_for(server, seeds=2, setups=setups, players=players))
    store.review(played(store, scripted(server, provider)).id, "rejected", "why not")
    store.review(played(store, comparator("thompson")).id, "accepted")
    bundle, other = exported(store), Store(tmp_path / "other")
    server.seen.clear()
    assert (import_bundle(other, bundle).added, import_bundle(other, bundle).added) == (14, 0)
    assert (import_bundle(store, bundle).added, server.seen) == (0, [])
    assert files_but_for_the_source(other) == files_of(bundle)
    assert progress_of(other, progress.study.id).status == "complete"
    assert all(run.recording for run in other.runs())
    assert KEY not in str(files_of(bundle))


@pytest.mark.parametrize(
    ("pattern", "replacement", "named"),
    [
        (r'sample\\": -?\d', r'sample\\": 7', "tool_uses"),
        (r'"answer":"Thinking."', '"answer":"Other."', "answer"),
        (r"Your notes:\\nnotes", r"Your notes:\\nhints", "prompt"),
    ],
)
def test_a_changed_conversation_fails(store, server, pattern, replacement, named):
    server.script = any_world
    played(store, scripted(server), make_setup(RESTLESS))
    with pytest.raises(Mismatch, match=rf"call \d+: the {named}"):
        verify(edited(exported(store), "calls.jsonl", pattern, replacement))


@pytest.mark.full_size
def test_a_later_export_extends_an_earlier_import(store, server, tmp_path):
    plan, other = plan_for(server, max_calls=15), Store(tmp_path / "other")
    study = run_plan(store, plan).study.id
    assert import_bundle(other, exported(store, study)).added == 2
    with pytest.raises(InputError, match="recording"):
        play(other, 2)
    run_plan(store, plan.with_caps(None, 99))
    assert import_bundle(other, exported(store, study)).added == 4
    assert files_but_for_the_source(other) == files_of(exported(store))


def test_two_playings_of_one_plan_are_never_pooled(store, server, tmp_path):
    other = Store(tmp_path / "other")
    for each in (store, other):
        run_plan(each, plan_for(server, seeds=1))
    with pytest.raises(InputError, match="another playing"):
        import_bundle(other, exported(store))


@pytest.mark.full_size
def test_an_import_is_all_or_nothing(store, server, tmp_path):
    run_plan(store, plan_for(server, setups=[{"horizon": 30}]), workers=5)
    other = Store(tmp_path / "other")
    pages = other.db.execute("PRAGMA page_count")[0][0]
    other.db.execute(f"PRAGMA max_page_count = {pages + 12}")  # a disk that fills on the way
    with pytest.raises(StoreError, match="disk"):
        import_bundle(other, exported(store))
    assert (other.runs(), other.studies.ids(), other.count_calls(CallFilter())) == ([], [], 0)


def test_text_stays_text_in_the_tables_and_the_report(store, server):
    bait = "=1+1<script>alert(1)</script>"
    server.script = lambda seen: Say(choose(1).text, model=bait)
    run_plan(store, plan_for(server, name=bait, players=[player_table(server, model=bait)]))
    files = files_of(exported(store))
    assert "<script" not in files["report.html"]
    assert not re.search(r"src=|href=|url\((?!#)", files["report.html"])
    for name in ("runs.csv", "comparisons.csv"):
        cells = [
            cell for row in csv.reader(io.StringIO(files[name])) for cell in row if bait in cell
        ]
        assert {cell[:2] for cell in cells} == {"'="}


def test_a_wrong_truncated_or_oversized_file_is_refused(store, tmp_path, monkeypatch):
    played(store, comparator("ucb1"))
    good = tmp_path / "good.zip"
    assert cli_json("export", "--out", good)["runs"] == cli_json("verify", good)["runs"] == 1
    data = good.read_bytes()
    monkeypatch.setattr(read, "MAX_UNPACKED_BYTES", 1_000_000)
    wrong = [
        (b"", "not a whole"),
        (data[: len(data) // 2], "not a whole"),
        (data[:200] + b"\0" * 50 + data[250:], "not a whole"),
        (zipped({"photo.jpg": "x"}).getvalue(), "no bundle.json"),
        (zipped({"zeros": "0" * 2_000_000}).getvalue(), "unpacks to over"),
        (edited(good, "bundle.json", r'"format": \d', '"format": 9').getvalue(), "newer"),
        (
            edited(good, "runs.jsonl", '"seed":0', '"seed":"x"').getvalue(),
            "runs.jsonl, line 1: seed",
        ),
    ]
    for content, message in wrong:
        (bad := tmp_path / "bad.zip").write_bytes(content)
        result = cli("import", bad)
        assert (result.exit_code, message in result.stderr) == (2, True), result.output
    with bad.open("wb") as file:
        file.truncate(200_000_001)
    assert "over 200 MB" in cli("verify", bad).stderr
    bad.write_bytes(edited(good, "runs.jsonl", r'"arm":\d', '"arm":77').getvalue())
    assert "round 1: the arm is 77" in cli_json("verify", bad, exit_code=1)["mismatch"]
