"""absc as users install it, in an environment that borrows only the dependencies."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from tests import ROOT

PIP = ["-m", "pip", "--quiet"]
OFFLINE = ["--no-deps", "--no-build-isolation", "--no-index"]


def build_wheel(folder):
    command = [sys.executable, *PIP, "wheel", *OFFLINE, "--wheel-dir", folder, ROOT]
    subprocess.run(command, check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


class Installed:
    def __init__(self, home, package):
        venv.create(home)
        self._programs = home / "bin"
        self.site = site = Path(sysconfig.get_path("purelib", vars={"base": home}))
        (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
        shutil.copy(ROOT / "tests/startup/sitecustomize.py", site)
        self.run(home, "python", *PIP, "install", "--ignore-installed", *OFFLINE, package)
        assert (site / "absc/bundled/impact/demo-exact/recipe.json").exists()

    def run(self, folder, *command):
        """The standard output of a command that must succeed."""
        environment = os.environ | {"PATH": f"{self._programs}{os.pathsep}{os.environ['PATH']}"}
        environment.pop("PYTHONPATH", None)
        return subprocess.check_output(command, cwd=folder, env=environment, text=True)
