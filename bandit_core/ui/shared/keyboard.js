// Hears keys wherever the focus is, and sends all of them each time, so that a rerun loses none.
// Streamlit takes a component down and up again in a rerun, so the listener outlives it. For a
// moment the last view's component may also be up, so the keys go to the newest view's.
const heard = (window.banditKeys ??= listen());

function listen() {
  const heard = { view: null, keys: [], sent: 0, send: null };
  const hear = (event) => {
    const key = event.key?.toLowerCase();
    const here = document.querySelector(".st-key-unseen-keyboard");
    const typing = event.target.matches?.(
      "textarea, input:not([type=range], [type=checkbox], [aria-expanded=false])",
    );
    const chord = event.ctrlKey || event.metaKey || event.altKey;
    if (!here || typing || chord || !heard.view?.keys.includes(key)) return;
    event.preventDefault();
    event.stopPropagation();
    if (event.type === "keyup" || (event.repeat && !heard.view.repeating.includes(key))) return;
    heard.keys.push(key);
    heard.send?.();
  };
  for (const type of ["keydown", "keyup"]) window.addEventListener(type, hear, true);
  return heard;
}

export default function ({ data, setStateValue }) {
  if (data.visit < heard.view?.visit) return;
  if (data.visit !== heard.view?.visit) Object.assign(heard, { keys: [], sent: 0 });
  const send = () => {
    if (heard.sent === heard.keys.length) return;
    heard.sent = heard.keys.length;
    setStateValue("heard", { visit: data.visit, keys: [...heard.keys] });
  };
  Object.assign(heard, { view: data, send });
  send();
  return () => {
    if (heard.send === send) heard.send = null;
  };
}
