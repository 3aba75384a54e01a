"""What pip calls to package carm.py. Unlike setuptools, it needs no network, which a cluster may
lack, and writes nothing into this folder, which may belong to root."""

from __future__ import annotations

import base64
import hashlib
import tarfile
import zipfile
from pathlib import Path

# It rises when carm.py changes. Any version works with any carm.
VERSION = "1.0"
HERE = Path(__file__).parent
METADATA = f"""\
Metadata-Version: 2.1
Name: carm
Version: {VERSION}
Summary: Region markers for the carm profiler
License: MIT
Requires-Python: >=3.7
"""
WHEEL = "Wheel-Version: 1.0\nGenerator: carm\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def _record_line(path: str, contents: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(contents).digest()).rstrip(b"=").decode()
    return f"{path},sha256={digest},{len(contents)}\n"


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    info = f"carm-{VERSION}.dist-info"
    files = {
        "carm/__init__.py": (HERE / "carm.py").read_bytes(),
        "carm/py.typed": b"",
        f"{info}/METADATA": METADATA.encode(),
        f"{info}/WHEEL": WHEEL.encode(),
    }
    record = "".join(_record_line(*file) for file in files.items()) + f"{info}/RECORD,,\n"
    files[f"{info}/RECORD"] = record.encode()
    name = f"carm-{VERSION}-py3-none-any.whl"
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        for path, contents in files.items():
            wheel.writestr(path, contents)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    name = f"carm-{VERSION}.tar.gz"
    metadata = Path(sdist_directory, "PKG-INFO")
    metadata.write_text(METADATA)
    with tarfile.open(Path(sdist_directory, name), "w:gz") as archive:
        for file in (HERE / "carm.py", HERE / "pyproject.toml", Path(__file__), metadata):
            archive.add(file, f"carm-{VERSION}/{file.name}")
    metadata.unlink()
    return name
