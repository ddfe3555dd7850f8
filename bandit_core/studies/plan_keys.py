"""The keys of a plan's servers. A stranger's plan cannot name a secret and so collect it."""

from collections.abc import Collection

from bandit_core.errors import InputError
from bandit_core.models.keys import key_for
from bandit_core.studies.plan import Plan


def keys_for(plan: Plan, allowed: Collection[str] = ()) -> dict[str, str]:
    """Find the API key for each of the plan's accounts.

    The plan may name only the variables in `allowed`, which the user has named too.
    """
    for account, name in plan.key_variables.items():
        if name not in allowed:
            raise InputError(
                f"The plan would send the variable {name} to {account}. If that is this server's "
                f"key, allow it with --api-key-env {name}."
            )
    if set(allowed) - set(plan.key_variables.values()):
        raise InputError(
            "--api-key-env names a variable that no player of the plan has as its api_key_env."
        )
    found: dict[str, str] = {}
    for player, _ in plan.groups:
        named = plan.key_variables.get(player.account, "")
        found[player.account] = found.get(player.account) or key_for(player.server, named)
    return found
