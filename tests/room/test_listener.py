"""The listener, as a phone on this computer meets it."""

import socket

import pytest

from bandit_core.errors import InputError
from bandit_core.room import ballot
from bandit_core.room.ballot import Tally
from bandit_core.room.listener import MAX_REQUEST_BYTES, Listener
from bandit_core.room.shown_position import Position
from tests.phones import Phone

POSITION = Position("Round 1 of 10", [{"arm": str(arm)} for arm in range(3)], [])


@pytest.fixture
def listener():
    opened = Listener()
    opened.ballot.ask("first", POSITION)
    yield opened
    opened.close()


def test_a_phone_has_one_vote_which_it_can_change_until_voting_closes(listener):
    one, other = Phone(listener), Phone(listener)
    assert [one.vote(1, 0), one.vote(1, 2), other.vote(1, 1), one.vote(1, 2)] == [200] * 4
    assert (one.look()["vote"], listener.ballot.result("first")) == (2, None)
    assert listener.ballot.close("first").counts == [0, 1, 1]
    assert other.vote(1, 2) == 409
    assert listener.ballot.result("first").counts == [0, 1, 1]


def test_a_late_or_impossible_vote_counts_for_nothing(listener):
    phone = Phone(listener)
    listener.ballot.ask("second", POSITION)
    tried = [(1, 0), (2, 3), (2, -1), (2, "x"), ("9" * 5_000, 0)]
    assert [phone.vote(*vote) for vote in tried] == [409] * 5
    assert listener.ballot.close("second").winner is None


def test_a_second_tab_of_the_app_loses_no_vote(listener):
    Phone(listener).vote(1, 2)
    listener.ballot.rest()
    listener.ballot.ask("first", POSITION)
    assert listener.ballot.close("first").winner == 2


def test_a_tie_goes_to_the_lowest_arm_and_says_so():
    assert Tally([1, 4, 4]).text == (
        "Arm 1, with 4 of 9 votes. Arm 0 had 1. Arm 2 had 4. A tie goes to the lowest arm."
    )


def test_it_gives_nothing_without_the_code_and_only_the_ballot_with_it(listener):
    phone, code = Phone(listener), listener.code
    paths = ["/", "/ballot", "/wrongcode/ballot", f"/{code[:-1]}", f"/x/{code}", "/%ff%fe"]
    others = ["play", "_stcore/health", "../app.py", "%2e%2e/ballot.html", "ballot/..", "media/x"]
    for path in paths + [f"/{code}/{other}" for other in others]:
        assert phone.request("GET", path) == (404, b""), path
    assert phone.request("PUT", f"/{code}/ballot") == (404, b"")
    assert phone.request("GET", f"/{code.upper()}/")[0] == 200


def test_past_its_limits_it_refuses(listener, monkeypatch):
    monkeypatch.setattr(ballot, "MAX_VOTERS", 2)
    first, *later = (Phone(listener) for _ in range(3))
    assert [phone.vote(1, 0) for phone in (first, *later, first)] == [200, 200, 429, 200]
    path = f"/{listener.code}/ballot?question=1&arm=1"
    # No body follows, so a listener that waited for one would never answer.
    assert first.request("POST", path, {"Content-Length": str(10**9)})[0] == 413
    assert first.request("POST", path, {"X-Padding": "x" * MAX_REQUEST_BYTES})[0] in (400, 413)
    assert listener.ballot.close("first").counts == [2, 0, 0]


def test_nothing_listens_after_the_end():
    (listener := Listener()).close()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", listener.port))


def test_another_address_keeps_the_code_and_must_be_one(listener):
    listener.reach_at("https://class.example.org/")
    assert listener.address == f"https://class.example.org/{listener.code}"
    for typed in ("javascript://x;alert(1)", "two words", "http://"):
        with pytest.raises(InputError):
            listener.reach_at(typed)


def test_a_question_that_comes_with_its_answer_takes_no_vote(listener):
    listener.ballot.ask("rehearsed", POSITION, "The right move: arm 1.", closed=True)
    assert Phone(listener).vote(2, 1) == 409
