// Streamlit adds an entry to the browser's history whenever a page writes to the address. This
// keeps one for each click or key that leads to another page, run or study, and no other.
const PLACES = ["run", "study", "view"];

export default function () {
  if (window.banditHistory) return;
  window.banditHistory = true;
  let hasActed = false;
  for (const type of ["pointerdown", "keydown"]) addEventListener(type, () => (hasActed = true), true);
  addEventListener("popstate", () => (hasActed = false));
  const place = (url) => JSON.stringify([url.pathname, PLACES.map((name) => url.searchParams.get(name))]);
  const push = history.pushState.bind(history);
  history.pushState = (state, title, address) => {
    const isElsewhere = place(new URL(address, location)) !== place(new URL(location));
    if (!(hasActed && isElsewhere)) return history.replaceState(state, title, address);
    hasActed = false;
    push(state, title, address);
  };
}
