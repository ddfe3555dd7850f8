"""Remember and Forget, against gnome-keyring on a D-Bus session of its own."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.needs import require
from tests.playing import KEY, ROOT

IN_THE_SESSION = """
import json, subprocess, sys
import keyring, secretstorage
from keyring.backends import SecretService
from tests.pages import all_text, button, key_field, open_app

def start_and_unlock():
    command = ["gnome-keyring-daemon", "--replace", "--unlock", "--components=secrets"]
    subprocess.run(command, input=b"made-up", stdout=subprocess.DEVNULL, check=True)

def held():
    return keyring.get_password("llm-bandit", "anthropic")

start_and_unlock()
keyring.set_keyring(SecretService.Keyring())
found, app = {}, open_app()
key_field(app).set_value(sys.argv[1]).run()
button(app, "Remember on this device").click().run()
found["remembered"], found["a new tab"] = held(), all_text(open_app())

secretstorage.get_default_collection(secretstorage.dbus_init()).lock()
asked, usual = [], SecretService.Keyring.get_password
SecretService.Keyring.get_password = lambda *words: asked.append(1) or usual(*words)
keyring.set_keyring(SecretService.Keyring())  # as after a restart
app = open_app().run().run()
found["locked"], found["times asked"] = all_text(app), len(asked)
key_field(app).set_value("another-key").run()
found["remember, locked"] = all_text(button(app, "Remember on this device").click().run())
found["forget, locked"] = all_text(button(app, "Forget key").click().run())

start_and_unlock()
button(app.run(), "Try the keyring again").click().run()
found["unlocked"] = held()
button(app, "Forget key").click().run()
found["forgotten"] = held()
print(json.dumps(found))
"""


@pytest.mark.full_size
def test_remember_and_forget_locked_and_unlocked(tmp_path):
    for program in ("dbus-run-session", "gnome-keyring-daemon"):
        require(shutil.which(program), f"{program} is not installed")
    (runtime := tmp_path / "run").mkdir(mode=0o700)
    env = {
        name: value for name, value in os.environ.items() if "DISPLAY" not in name
    }  # so no dialog
    env |= {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(runtime)}
    command = ["dbus-run-session", sys.executable, "-c", IN_THE_SESSION, KEY]
    done = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert (found["remembered"], found["unlocked"], found["forgotten"]) == (KEY, KEY, None)
    assert "Remembered in the system keyring" in found["a new tab"]
    assert ("keyring is locked" in found["locked"], found["times asked"]) == (True, 1)
    assert "did not take the key" in found["remember, locked"]
    assert "may still hold it" in found["forget, locked"]
