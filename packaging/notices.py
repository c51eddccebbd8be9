"""Adds to an unpacked wheel the notices of the libraries that it holds.

Usage: notices.py PLAIN_WHEEL_FOLDER REPAIRED_WHEEL_FOLDER
"""

import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

# These headers' code is compiled in, whether or not a library of theirs is bundled.
HEADERS = (
    "armadillo",
    "boost/crc.hpp",
    "fmt/format.h",
    "hwy/highway.h",
    "nanoflann.hpp",
    "nlohmann/json.hpp",
)


def output(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


def owner(file: Path) -> str:
    """The Debian package, which may list the file under /lib or under /usr/lib."""
    found = output("dpkg-query", "--search", f"*{str(file).removeprefix('/usr')}")
    if not found:
        sys.exit(f"{file} is from no Debian package, so its notice is unknown")
    return found.split(":")[0]


def bundled_packages(plain: Path, repaired: Path) -> set[str]:
    """auditwheel names each copy after its file, with a hash before the first point."""
    copies = {re.sub(r"-\w{8}\.", ".", p.name, count=1) for p in repaired.glob("mercer.libs/*")}
    linked = re.findall(r"=> (/\S+)", output("ldd", next(plain.glob("mercer/_core*.so"))))
    originals = {path.name: path for path in (Path(name).resolve() for name in linked)}
    return {owner(originals[name]) for name in copies}


def copy_nanobind_notices(folder: Path) -> None:
    """Those of nanobind and of the hash map in it. The map's is at the head of its source."""
    files = metadata.files("nanobind") or []
    licence = next(file for file in files if file.name == "LICENSE" and "info" in file.parts[0])
    (folder / "nanobind").write_text(licence.read_text())
    hash_map = next(file for file in files if file.name == "robin_map.h")
    (folder / "robin-map").write_text(hash_map.read_text().split("#ifndef")[0])


def main(plain: Path, repaired: Path) -> None:
    folder = next(repaired.glob("*.dist-info")) / "licenses"
    folder.mkdir(exist_ok=True)
    sources = ["The source of each library is Debian's, under this name and version.\n"]
    compiled_in = {owner(Path("/usr/include", header)) for header in HEADERS}
    for package in sorted(bundled_packages(plain, repaired) | compiled_in):
        notice = Path("/usr/share/doc", package, "copyright").read_text()
        (folder / package).write_text(notice)
        for licence in set(re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice)):
            if Path(licence).is_file():
                shutil.copy(licence, folder)
        source = output("dpkg-query", "-Wf", "${source:Package} ${source:Version}", package)
        sources.append(f"{package}: {source}")
    (folder / "SOURCES").write_text("\n".join(sources) + "\n")
    copy_nanobind_notices(folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
