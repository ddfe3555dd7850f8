"""The command line. Exit 0 for done, 1 for a stopped run or a failed check, 2 for bad input."""

import io
import runpy
import signal
import sys

import click

from bandit_core.cli import (
    auditing,
    baseline_regrets,
    comparing,
    diagnosing,
    playing,
    scoring,
    serving,
    sharing,
    standings,
    studying,
    training_data,
    validating,
)
from bandit_core.cli.shared.help import Group
from bandit_core.cli.shared.options import comparator_option
from bandit_core.cli.shared.output import say, show_step
from bandit_core.errors import BanditError
from bandit_core.policies.comparators import own_comparators
from bandit_core.policies.simulate import simulate
from bandit_core.process import NO_THREAD, stop_gently_on_hangup
from bandit_core.shipped import APP_FOLDER
from bandit_core.tracked import listening
from bandit_core.worlds.catalogue import make_setup


class Commands(Group):
    """The top-level command. It turns an expected error into a message and exit code 2."""

    def invoke(self, ctx: click.Context) -> object:
        # As Ctrl-C does, so that temporary files are removed on the way out.
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        stop_gently_on_hangup()
        if isinstance(sys.stdout, io.TextIOWrapper):  # redirected on Windows, it lacks most letters
            sys.stdout.reconfigure(errors="replace")
        try:
            with listening(show_step):
                return super().invoke(ctx)
        except BanditError as error:
            say(str(error), err=True)
            sys.exit(2)
        except RuntimeError as error:  # from a library's own thread
            if "start new thread" not in str(error):
                raise
            say(NO_THREAD, err=True)
            sys.exit(2)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except OSError as error:
            say(
                f"A file cannot be used ({error}). Check the disk's room and your rights.", err=True
            )
            sys.exit(2)
        finally:
            signal.signal(signal.SIGTERM, before)


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("options", metavar="[STREAMLIT OPTIONS]...", nargs=-1, type=click.UNPROCESSED)
@comparator_option
def app(options: tuple[str, ...]) -> None:
    """Start the dashboard. Options such as --server.port go to Streamlit."""
    for id_ in own_comparators():  # a fault shows here, and not on every page
        simulate(id_, make_setup({}), [0, 1])
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *options]
    runpy.run_module("streamlit", run_name="__main__")


main = Commands(
    {
        "Score a model": [
            scoring.score_command,
            standings.leaderboard_command,
            diagnosing.probe,
        ],
        "Train a model": [training_data.dataset_command, training_data.puzzles_command],
        "Play": [app, playing.check_command, playing.play_command, playing.resume, serving.serve],
        "Run an experiment": [baseline_regrets.baselines_command, studying.study],
        "Read the results": [
            playing.runs,
            playing.review,
            comparing.compare_command,
            scoring.grade_command,
            diagnosing.diagnose_command,
            auditing.audit,
        ],
        "Share and check": [
            sharing.report_command,
            sharing.export_command,
            sharing.verify_command,
            sharing.import_command,
            validating.validate,
        ],
    },
    help="Can a language model play the bandit? LLM_BANDIT_HOME names the store's folder.",
)
