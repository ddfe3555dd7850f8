"""Bubblewrap: full Python in empty Linux namespaces. No folder of the host is writable."""

import errno
import json
import platform
import shutil
import site
import struct
import subprocess
import sys
import sysconfig
from base64 import b64encode
from importlib.metadata import distributions
from itertools import islice
from pathlib import Path
from tempfile import TemporaryFile

from pydantic import Base64Bytes, BaseModel, ValidationError

from bandit_core.agent import limits
from bandit_core.agent.limits import Files

LIBRARIES = ("numpy", "scipy", "pandas", "python-dateutil", "six")  # an older dateutil needs six

# Limits bind one process, and not root's count of them, so these system calls are refused:
# clone, clone3 and the forks, and memfd_create, shmget, msgget and semget for memory beyond it.
REFUSED_CALLS = {
    "x86_64": (0xC000003E, (56, 435, 57, 58, 319, 29, 68, 64)),
    "aarch64": (0xC00000B7, (220, 435, 279, 194, 186, 190)),
}


class Report(BaseModel):
    """What the sandboxed program writes back: the code's error, and the files afterwards."""

    error: str
    files: dict[str, Base64Bytes]


def run(code: str, files: Files) -> tuple[str, str, Files]:
    """Run the code. Return what it printed, its error if any, and the files afterwards."""
    program = shutil.which("bwrap")
    if not program or sys.platform != "linux" or platform.machine() not in REFUSED_CALLS:
        raise OSError("it needs Linux or WSL on x86-64 or Arm, with bubblewrap installed")
    with TemporaryFile() as output, TemporaryFile() as report, TemporaryFile() as rules:
        rules.write(_seccomp_rules())
        rules.seek(0)
        job = {
            "code": code,
            "files": {name: b64encode(content).decode() for name, content in files.items()},
            "report": report.fileno(),
            "limits": {
                "RLIMIT_AS": limits.MEMORY_BYTES,
                "RLIMIT_FSIZE": 2 * limits.WORKSPACE_BYTES,  # the output and the report too
                "RLIMIT_NOFILE": 64,
                "RLIMIT_CORE": 0,
            },
        }
        error = "The code ended the interpreter, so its changes to files were not kept."
        try:
            subprocess.run(
                [program, "--seccomp", str(rules.fileno()), *_walls(), *_interpreter()],
                input=json.dumps(job).encode(),
                stdout=output,
                stderr=output,
                pass_fds=(report.fileno(), rules.fileno()),
                env={},
                timeout=limits.SECONDS,
                start_new_session=True,  # Ctrl-C is for the app, and is no failure of the code
                check=False,
            )
        except subprocess.TimeoutExpired:
            error = f"TimeoutError: stopped after {limits.SECONDS} s. No file was changed."
        output.seek(0)
        report.seek(0)
        printed = output.read(8 * limits.OUTPUT_CHARACTERS).decode(errors="replace")
        try:
            reported = Report.model_validate_json(report.read(2 * limits.WORKSPACE_BYTES))
        except ValidationError:
            return printed, error, files
    return printed, reported.error, reported.files


def _walls() -> list[str]:
    """The arguments of `bwrap` that cut the sandbox off, and mount what Python needs."""
    walls = ["--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent"]
    walls += ["--new-session", "--cap-drop", "ALL", "--clearenv", "--hostname", "sandbox"]
    walls += ["--setenv", "OPENBLAS_NUM_THREADS", "1"]
    system = ("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache")
    for path in (*system, f"{sys.base_prefix}/lib", _python()):
        walls += ["--ro-bind-try", path, path]
    # The interpreter's own packages may include this one, which knows the true means.
    for path in {*site.getsitepackages([sys.base_prefix]), sysconfig.get_path("purelib")}:
        if Path(path).is_dir():
            walls += ["--tmpfs", path, "--remount-ro", path]
    for library in (found for name in LIBRARIES for found in islice(distributions(name=name), 1)):
        for top in {file.parts[0] for file in library.files or []} - {".."}:
            walls += ["--ro-bind-try", str(library.locate_file(top)), f"/libraries/{top}"]
    for device in ("/dev/null", "/dev/urandom"):
        walls += ["--dev-bind", device, device]
    walls += ["--size", str(limits.WORKSPACE_BYTES), "--tmpfs", "/work", "--chdir", "/work"]
    return [*walls, "--remount-ro", "/"]


def _python() -> str:
    """The path of the base Python, outside any virtual environment."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    return f"{sys.base_prefix}/bin/python{version}"


def _interpreter() -> list[str]:
    """The command that runs `inside.py` in the sandbox."""
    source = Path(__file__).with_name("inside.py").read_text(encoding="utf-8")
    return [_python(), "-I", "-S", "-B", "-u", "-X", "utf8", "-c", source]


def _seccomp_rules() -> bytes:
    """A BPF program: refuse another architecture's calls and the listed ones; allow the rest."""
    architecture, calls = REFUSED_CALLS[platform.machine()]
    load, if_equal, if_at_least, answer = 0x20, 0x15, 0x35, 0x06
    refuse, allow = (answer, 0, 0, 0x50000 | errno.EPERM), (answer, 0, 0, 0x7FFF0000)
    program = [(load, 0, 0, 4), (if_equal, 1, 0, architecture), refuse]
    program += [(load, 0, 0, 0), (if_at_least, 0, 1, 0x40000000), refuse]
    for call in calls:
        program += [(if_equal, 0, 1, call), refuse]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*program, allow])
