// Brings its place on the page to the middle of the screen, once for each request.
export default function ({ data, parentElement }) {
  if (window.scrolledFor === data.request) return;
  window.scrolledFor = data.request;
  const place = parentElement.host ?? parentElement;
  // After what follows it has been drawn, or there would be nothing to scroll to.
  setTimeout(() => place.scrollIntoView({ block: "center", behavior: "smooth" }), 500);
}
