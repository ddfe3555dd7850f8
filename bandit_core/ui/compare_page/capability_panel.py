"""An agent's capability card, which Compare, Diagnose and Study all show."""

import streamlit as st

from bandit_core.report.card.capability_card import HOW_TO_READ, CapabilityCard
from bandit_core.ui.shared.plain_text import grid, lead, small


def show_capabilities(card: CapabilityCard) -> None:
    first, *others = card.sentences
    lead(first)
    if others:
        st.text("\n".join(others))
    grid(card.rows)
    with st.expander("How to read this, and the figures behind it"):
        small(HOW_TO_READ)
        grid(card.details)
