"""LLM Bandit. Start it with `streamlit run app.py`."""

from bandit_core.ui.shared.shell import navigate

navigate()
