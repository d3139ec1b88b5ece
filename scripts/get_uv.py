"""Fetch the uv that `uv.lock` names, with the standard library alone.

Debian's and Ubuntu's Python come without pip and venv, and installing those needs root.
"""

import hashlib
import io
import platform
import sys
import tomllib
import urllib.request
import zipfile
from pathlib import Path


def locked_wheel() -> dict[str, str]:
    packages = tomllib.loads(Path("uv.lock").read_text())["package"]
    wheels = next(package["wheels"] for package in packages if package["name"] == "uv")
    system = "macosx" if sys.platform == "darwin" else "manylinux"
    for wheel in wheels:
        if system in wheel["url"] and f"_{platform.machine()}." in wheel["url"]:
            return dict(wheel)
    sys.exit(f"uv has no build for {sys.platform} on {platform.machine()}; install it and run `make UV=uv`")


def main(target: Path) -> None:
    wheel = locked_wheel()
    with urllib.request.urlopen(wheel["url"], timeout=180) as response:
        content = response.read()
    if f"sha256:{hashlib.sha256(content).hexdigest()}" != wheel["hash"]:
        sys.exit(f"{wheel['url']} does not match its hash in uv.lock")
    archive = zipfile.ZipFile(io.BytesIO(content))
    target.parent.mkdir(exist_ok=True)
    target.write_bytes(archive.read(next(name for name in archive.namelist() if name.endswith("/scripts/uv"))))
    target.chmod(0o755)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
