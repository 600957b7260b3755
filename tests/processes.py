"""Running the product as users do, and seeing what it leaves behind."""

import os
import re
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
# Goes before a command that must not find the checkout, which PYTHONPATH may name.
WITHOUT_CHECKOUT = ["env", "-u", "PYTHONPATH"]


def run(*command, cwd=None, status=0):
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        cwd=cwd,
        timeout=600,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def survivors(processes):
    """Those of `processes` that do not end by themselves; they are then killed."""
    deadline = time.monotonic() + 60
    while (alive := list(filter(is_alive, processes))) and time.monotonic() < deadline:
        time.sleep(0.2)
    for process in alive:
        process.kill()
    return alive


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def borrowed_environment(folder, without):
    """A Python with this one's packages, but for those that match `without`."""
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    (packages,) = folder.glob("lib/*/site-packages")
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if not re.search(f"{without}|__pycache__", entry.name):
            (packages / entry.name).symlink_to(entry)
    return folder / "bin" / "python"
