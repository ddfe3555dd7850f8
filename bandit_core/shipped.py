"""Where the app's own files are: inside the package once installed, and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
APP_FOLDER = _PACKAGE / "_app" if (_PACKAGE / "_app").exists() else _PACKAGE.parent
EXAMPLE_RUNS = APP_FOLDER / "data" / "example-runs.zip"
EXAMPLE_STUDY = APP_FOLDER / "data" / "example-study.zip"
EXAMPLE_AGENT = APP_FOLDER / "data" / "example-agent.zip"
EXAMPLE_TESTS = APP_FOLDER / "data" / "example-tests.zip"
EXAMPLE_CARD = APP_FOLDER / "data" / "example-card.png"  # of the first of those tests
SAMPLE_LOG = APP_FOLDER / "data" / "sample-log.csv"
READY_PLANS = APP_FOLDER / "data" / "plans"
SAMPLE_TESTS = APP_FOLDER / "data" / "sample-tests.csv"
SAMPLE_HEADLINES = APP_FOLDER / "data" / "sample-headlines.csv"
