"""Noticing, before a run's first answer, that a schema turns a model's thinking off.

A server of open models may hold the reply to the schema from its first token.
"""

from bandit_core.models.client import Attempt
from bandit_core.models.dialect import GLIMPSE, Dialect

WITHOUT_SCHEMA, WITH_SCHEMA = Dialect(cap=GLIMPSE, answer="text"), Dialect(cap=GLIMPSE)


class ThinkingTrial:
    """Tests whether a schema stops the model's thinking.

    It makes one short call without the schema and, only if the model thinks in it, one with.
    """

    def __init__(self, needed: bool) -> None:
        self.dialect = WITHOUT_SCHEMA if needed else None  # of its next call, while it has one
        self.schema_stops_thinking = False

    def takes(self, attempt: Attempt) -> bool:
        """Record a trial call's outcome. Return False for a fault unrelated to its form."""
        if fault := attempt.fault:
            if not (fault.refusal or fault.streamed or fault.empty or fault.status in (500, 501)):
                return False
            self.dialect = None  # the search for a dialect will meet the same fault
        elif self.dialect == WITHOUT_SCHEMA:
            self.dialect = WITH_SCHEMA if attempt.call.reasoning else None
        else:
            self.dialect = None
            self.schema_stops_thinking = not attempt.call.reasoning
        return True
