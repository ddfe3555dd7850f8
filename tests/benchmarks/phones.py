"""A room of simulated phones, which all vote at once."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from bandit_core.room.listener import Listener
from bandit_core.room.shown_position import Position
from tests.benchmarks.line import Line, timed
from tests.phones import Phone

PHONES, ARMS = 200, 3


def lines(folder):
    with closing(Listener()) as listener, ThreadPoolExecutor(PHONES) as hands:
        listener.ballot.ask("round", Position("", [{"arm": ""}] * ARMS, []))
        phones = [Phone(listener) for _ in range(PHONES)]
        arms = [number * number % ARMS for number in range(PHONES)]
        seconds = timed(
            lambda: list(hands.map(lambda phone, arm: phone.vote(1, arm), phones, arms))
        )
        is_exact = listener.ballot.close("round").counts == [Counter(arms)[n] for n in range(ARMS)]
    figure = f"{seconds:.2f} s, {'an exact' if is_exact else 'a wrong'} tally"
    yield Line(f"{PHONES} phones vote at once", figure, "", "", "≤ 2 s", seconds <= 2 and is_exact)
