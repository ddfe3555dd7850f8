"""A record of each request's body, as its difference from the run's request before.

A conversation resends its history every turn, so whole bodies would grow with its square.
"""

import json
from itertools import takewhile

from bandit_core.settings import Json


def difference(before: Json, body: Json) -> str:
    """Encode a request's body as JSON that holds only its changes from the one before.

    `same` names the unchanged fields, `kept` counts a list's unchanged first items, and `new` holds
    the rest. With nothing before, it is all new, and a reader needs no earlier record.
    """
    same, kept, new = [], {}, {}
    for name, value in body.items():
        if name in before and before[name] == value:
            same.append(name)
        elif isinstance(value, list) and isinstance(before.get(name), list):
            pairs = zip(before[name], value, strict=False)
            kept[name] = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
            new[name] = value[kept[name] :]
        else:
            new[name] = value
    return json.dumps({"same": same, "kept": kept, "new": new}, separators=(",", ":"))


def whole(before: Json, sent: str) -> Json:
    """Rebuild a request's body from the one before and the record that `difference` wrote."""
    record = json.loads(sent)
    body: Json = {name: before[name] for name in record["same"]} | record["new"]
    return body | {
        name: before[name][:count] + body[name] for name, count in record["kept"].items()
    }
