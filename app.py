"""LLM Bandit. Start it with `streamlit run app.py`."""

import gc
import sys

# Before the imports: with the chart libraries loaded, a full collection takes a tenth of a second.
gc.set_threshold(50_000)
# Statistics are worked out in threads, beside which the server must still answer at once.
sys.setswitchinterval(0.0005)

from bandit_core.ui.shared.shell import navigate  # noqa: E402

navigate()
