// Hears keys wherever the focus is, and sends all of them each time, so that a rerun loses none.
const heard = (window.banditKeys ??= { visit: null, keys: [] });

export default function ({ data, setStateValue }) {
  if (heard.visit !== data.visit) Object.assign(heard, { visit: data.visit, keys: [] });

  const ours = (event) => {
    const field = event.target;
    const typing = field.matches?.("textarea, input:not([type=range], [type=checkbox], [aria-expanded=false])");
    const chord = event.ctrlKey || event.metaKey || event.altKey;
    return data.keys.includes(event.key.toLowerCase()) && !typing && !chord;
  };
  const hear = (event) => {
    if (!ours(event)) return;
    event.preventDefault();
    event.stopPropagation();
    const held = event.repeat && !data.repeating.includes(event.key.toLowerCase());
    if (event.type === "keyup" || held) return;
    heard.keys.push(event.key.toLowerCase());
    setStateValue("heard", { visit: heard.visit, keys: [...heard.keys] });
  };

  heard.stop?.();
  const listening = new AbortController();
  heard.stop = () => listening.abort();
  for (const type of ["keydown", "keyup"]) {
    window.addEventListener(type, hear, { capture: true, signal: listening.signal });
  }
  return heard.stop;
}
