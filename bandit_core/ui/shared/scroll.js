// Brings the container of this key into view, once for each request.
export default function ({ data }) {
  if (window.scrolledFor === data.request) return;
  window.scrolledFor = data.request;
  const scroll = () => document.querySelector(`.st-key-${data.key}`)?.scrollIntoView({ block: "center" });
  // Twice, since the page is still growing as its fold opens and its chart is drawn.
  for (const wait of [400, 1200]) setTimeout(scroll, wait);
}
