"""The program that bubblewrap starts. Its text is passed in; the app never imports it.

It shares a process with the model's code, so nothing that it reports is trusted.
"""

import base64
import json
import os
import resource
import sys
import traceback
from pathlib import Path

job = json.load(sys.stdin)
for name, content in sorted(job["files"].items()):
    if name.endswith("/"):
        Path(name).mkdir(parents=True, exist_ok=True)
    else:
        Path(name).write_bytes(base64.b64decode(content))
for limit, value in job["limits"].items():
    resource.setrlimit(getattr(resource, limit), (value, value))
sys.path += ["/libraries", "/work"]

error = ""
scope = {"__name__": "__main__"}
try:
    exec(compile(job["code"], "main.py", "exec"), scope)
except SystemExit as stop:
    error = f"SystemExit: {stop.code}" if stop.code else ""
except BaseException as failure:
    frames = failure.__traceback__ and failure.__traceback__.tb_next
    error = "".join(traceback.format_exception(type(failure), failure, frames))
scope.clear()  # closes the files that the code left open

os.chdir("/work")
paths = [path for path in Path().rglob("*") if not path.is_symlink()]
files = {f"{path}/": "" for path in paths if path.is_dir()}
files |= {
    str(path): base64.b64encode(path.read_bytes()).decode() for path in paths if path.is_file()
}
with os.fdopen(job["report"], "w") as report:
    json.dump({"error": error[-2_000:], "files": files}, report)
