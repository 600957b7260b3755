"""Pack this Python, the package, its dependencies and Horovod for `spark-submit --archives`.

python deploy/pack_environment.py environment.tar.gz

The archive holds the interpreter and the shared libraries that it needs, so executors need no
Python. They need Linux on the same kind of processor, with this machine's C library or a newer one.
PySpark is left out, since the cluster brings its own.
"""

import argparse
import io
import os
import re
import subprocess
import sys
import sysconfig
import tarfile
from collections.abc import Iterator
from contextlib import suppress
from importlib import metadata, resources
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

LIBRARY = Path("lib") / f"python{sysconfig.get_python_version()}"
PACKAGES = LIBRARY / "packages"
FROM_THE_CLUSTER = {"pyspark", "py4j"}
# The C library belongs to the machine that runs the archive.
FROM_THE_MACHINE = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|util|resolv))\.so")
UNUSED = re.compile(r"^(test|idlelib|tkinter|site-packages|config-.*)/|sitecustomize|_tkinter")
LAUNCHER = """#!/bin/sh
root=$(cd "$(dirname "$0")/.." && pwd -P)
export PYTHONHOME="$root" PYTHONNOUSERSITE=1
export LD_LIBRARY_PATH="$root/lib/shared${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
exec "$root/bin/interpreter" "$@"
"""
CUSTOMIZE = """import os, site
site.addsitedir(os.path.join(os.path.dirname(__file__), "packages"))
"""


def distributions() -> Iterator[metadata.Distribution]:
    """The package, Horovod, and all that they require. An extra counts if it is installed."""
    wanted = [Requirement("sparknlp-embed[gpu,tensorboard]"), Requirement("horovod")]
    seen = set()
    while wanted:
        requirement = wanted.pop()
        name, extras = canonicalize_name(requirement.name), frozenset(requirement.extras)
        if name in FROM_THE_CLUSTER or (name, extras) in seen:
            continue
        seen.add((name, extras))
        with suppress(metadata.PackageNotFoundError):
            yield (found := metadata.distribution(name))
            for each in map(Requirement, found.requires or ()):
                if not each.marker or any(
                    each.marker.evaluate({"extra": e}) for e in ("", *extras)
                ):
                    wanted.append(each)


def contents() -> dict[Path, Path]:
    """Each file to pack, by its place in the archive."""
    files = {Path("bin/interpreter"): Path(sys.executable).resolve()}
    standard = Path(sysconfig.get_path("stdlib"))
    for folder, folders, names in standard.walk():
        own = folder.relative_to(standard)
        folders[:] = [name for name in folders if not UNUSED.search(f"{own / name}/")]
        files |= {LIBRARY / own / n: folder / n for n in names if not UNUSED.search(n)}
    for distribution in distributions():
        for file in distribution.files or ():
            # An editable install points to its checkout, and TensorFlow's headers only compile.
            is_link = distribution.name == "sparknlp-embed" and file.suffix == ".pth"
            if (
                not is_link
                and ".." not in file.parts
                and file.parts[:2] != ("tensorflow", "include")
            ):
                files[PACKAGES / file] = Path(file.locate())
    package = Path(str(resources.files("sparknlp_embed")))
    files |= {PACKAGES / path.relative_to(package.parent): path for path in package.rglob("*")}
    files = {place: file for place, file in files.items() if file.is_file()}
    return files | shared_libraries(files)


def shared_libraries(files: dict[Path, Path]) -> dict[Path, Path]:
    """Those of this machine that the interpreter and Horovod use. Wheels bring their own."""
    built_here = [
        file
        for place, file in files.items()
        if place.name == "interpreter"
        or (file.suffix == ".so" and {"lib-dynload", "horovod"} & {*place.parts})
    ]
    listing = subprocess.run(["ldd", *built_here], capture_output=True, text=True).stdout
    return {
        Path("lib/shared") / name: Path(path)
        for name, path in re.findall(r"(\S+) => (/\S+)", listing)
        if not FROM_THE_MACHINE.match(name) and "-packages/" not in path
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, help="ends in .tar.gz; or in .tar, which is quicker")
    archive = parser.parse_args().archive
    if not archive.name.endswith((".tar", ".tar.gz")):
        parser.error("the archive's name must end in .tar.gz or .tar")
    files = contents()
    if PACKAGES / "horovod" / "__init__.py" not in files:
        sys.exit(
            f"error: Horovod is missing. First run: deploy/install_horovod.sh {sys.executable}"
        )
    draft = archive.with_name(f".{archive.name}")
    packing = {"mode": "w:gz", "compresslevel": 1} if archive.suffix == ".gz" else {"mode": "w"}
    with tarfile.open(draft, dereference=True, **packing) as packed:
        for place, file in sorted(files.items()):
            packed.add(file, place)
        for name, text in ("bin/python", LAUNCHER), (LIBRARY / "sitecustomize.py", CUSTOMIZE):
            entry = tarfile.TarInfo(os.fspath(name))
            entry.size, entry.mode = len(text), 0o755
            packed.addfile(entry, io.BytesIO(text.encode()))
    draft.replace(archive)
    print(f"Packed {len(files):,} files into {archive} ({archive.stat().st_size / 1e6:,.0f} MB).")


if __name__ == "__main__":
    main()
