// Reports how much larger than 1280x720 the window is, since a chart's type is set in pixels.
export default function ({ data, setStateValue }) {
  const report = () => {
    const scale = Math.max(1, Math.round(Math.min(innerWidth / 1280, innerHeight / 720) * 20) / 20);
    if (scale !== data) setStateValue("scale", scale);
  };
  report();
  window.onresize = report;
  return () => {
    if (window.onresize === report) window.onresize = null;
  };
}
