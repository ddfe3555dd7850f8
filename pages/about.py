import streamlit as st

from bandit_core.analysis.validation import SOURCES, Check, recompute
from bandit_core.report.text.validation_text import CALIBRATED, check_rows, tally
from bandit_core.tracked import tracked
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.plain_text import grid, notice, verbatim
from bandit_core.ui.shared.shell import open_page

store = open_page()
st.title("About")
left, right = st.columns(2, gap="large")

left.markdown("""
### What the score is
It is the mean of two parts, each from 0 for random play to 100 for the best. In 420 puzzles, a
model chooses between a known arm and an uncertain one, and the right answer is known exactly. In
whole games, each move is graded against the engine, a policy that plays near the best possible.
The brackets hold a 95% interval: if they include 0, the model cannot be told from random play.

### What the model sees
A system prompt, and one message a round: each arm's pulls, reported pulls, clicks and pending
pulls, the rounds left, and its last five choices. Setup shows the exact text. With restless
machines it has one conversation instead, a tool that pulls and a sandbox for its own code.

### What it never sees
The true rates, the seed, its regret, the comparators, its own earlier reasons, or whether
pending feedback is late or lost. Unless you choose to, nothing tells it that a world drifts. The
comparators see no more than it does, apart from those marked as reference lines.

### Where requests and keys go
Requests go from this computer straight to the provider or server that you chose. A provider's key
goes only to that provider, or to a loopback address that you give. A local server gets only a key
given for that server. A key is never stored with a run, logged or exported. The app listens on
this computer alone, and sends no usage statistics.

### Where the store is
""")
with left:
    with st.expander("Show the file's path"):
        verbatim(str(store.db.path))
    st.caption("Set `LLM_BANDIT_HOME` to keep it in another folder.")

right.markdown("""
### Why players share their luck
The k-th pull of an arm gets the same click and delay, whoever makes it. Players share their luck,
so the difference between them on one seed is less noisy than either result.

### Why each round is a fresh call
The cost is known in advance, any round can be checked alone, and the
model has what a comparator has. It cannot keep a plan from one round to the next.

### Why a conversation for restless machines
There the question is whether a model can notice change and keep track of it. Its context is too
small for all the samples, so it must keep notes or files. Its code runs only in a sandbox.

### Why these comparators
Thompson sampling and UCB1 are the customary bar, but on a short episode plain greedy can beat
both. The stronger policies raise the bar, and Most pending shows when the delays give the best
arm away.
""")
st.markdown("""
### Limits
- A result holds for one model, prompt and set-up. Another wording may play differently.
- Apart from your own log, the worlds are synthetic. The default rates were fitted to the regrets
  that the web experiment "Can an LLM play the bandit?" (2026) published, so matching it is
  calibration, not replication.
- An invalid answer plays a random arm, and counts. A server's failure never does.
- Verdicts on runs that a person picked are exploratory.
- Costs come from a price list that ships with the app. Your bill is the authority.
""")

st.header("Published results, recomputed here")


def every_source() -> dict[str, tuple[Check, ...]]:
    return {source: recompute(source) for source in tracked(SOURCES, "Playing the episodes")}


if st.button("Recompute them", help="It takes some seconds."):
    st.session_state["recompute"] = True
if st.session_state.get("recompute") and (found := worked_out("Recomputing", None, every_source)):
    every = [check for checks in found.values() for check in checks]
    notice(tally(every), "info" if all(check.passed for check in every) else "error")
    for source, checks in found.items():
        within = sum(check.passed for check in checks)
        with st.expander(f"{source}: {within} of {len(checks)} agree", within < len(checks)):
            grid(check_rows(checks))
st.caption(f"{CALIBRATED} The `validate` command prints the same.")
st.page_link("pages/setup.py", label="Set up a run", icon=":material/arrow_forward:")
