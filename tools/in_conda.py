"""Run a command in a fresh conda-forge prefix that holds a wheel of this checkout.

This is how tox gets R and other Pythons on a machine that has neither, nor conda. The prefix is
temporary because R does not start from a path with a space in it, as a checkout's may have.
Packages are cached by rattler and uv, so only the first run downloads them.
"""

import argparse
import asyncio
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import rattler


async def create(prefix: Path, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conda", required=True, help="conda-forge packages, split at spaces")
    parser.add_argument("--pip", required=True, help="arguments of pip install, split at spaces")
    parser.add_argument("command", nargs="+")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="pyrelr-") as folder:
        prefix = Path(folder).resolve()
        asyncio.run(create(prefix, arguments.conda.split()))
        install = ["pip", "install", "--quiet", "--python", prefix, ".", *arguments.pip.split()]
        subprocess.run([sys.executable, "-m", "uv", *install], check=True)
        environment = os.environ | {
            "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "R_HOME": str(prefix / "lib" / "R"),
            # The user's own R set-up is for another R.
            "R_PROFILE_USER": os.devnull,
            "R_ENVIRON_USER": os.devnull,
            "R_LIBS_USER": "NULL",
        }
        return subprocess.run(arguments.command, env=environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
