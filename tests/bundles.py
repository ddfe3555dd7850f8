"""Making bundles, and editing them."""

import hashlib
import io
import json
import re
import zipfile

from bandit_core.bundle.export import export


def exported(store, *studies):
    export(store, out := io.BytesIO(), studies, logs=True)
    return out


def files_of(bundle):
    with zipfile.ZipFile(bundle) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def zipped(files):
    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return out


def edited(bundle, name, pattern, replacement):
    files = files_of(bundle)
    files[name], count = re.subn(pattern, replacement, files[name], count=1)
    assert count == 1
    return zipped(files)


def rehashed(bundle):
    """As a careful forger would leave it."""
    files = files_of(bundle)
    manifest = json.loads(files["bundle.json"])
    for name in manifest.get("files", {}):
        manifest["files"][name] = hashlib.sha256(files[name].encode()).hexdigest()
    return zipped(files | {"bundle.json": json.dumps(manifest)})
