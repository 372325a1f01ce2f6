"""Builds a program. It runs inside the sandbox, as a script, on the standard library alone.

Its arguments are the folder with the program's files and a shell script. It copies the files to the working
folder, runs the script there, and writes what is then in that folder, as a tar archive, to the file that it
was given as standard input.
"""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path


def main(source: str, script: str) -> int:
    here = Path.cwd()
    if not here.samefile(source):
        shutil.copytree(source, here, dirs_exist_ok=True)
    if code := subprocess.call(["sh", "-e", script], stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT):
        return code if code > 0 else 128 - code

    def portable(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        """A link that leads outside the program's files is replaced by a copy, or is left out."""
        if not member.issym():
            return member if member.isfile() or member.isdir() or member.islnk() else None
        link = here / member.name
        target = Path(os.path.realpath(link))
        if target.is_relative_to(here) and target.exists() and not link.is_relative_to(target):
            member.linkname = os.path.relpath(target, link.parent)
            return member
        if target.is_file():
            archive.add(target, member.name)
        return None

    with os.fdopen(0, "wb") as product:
        product.seek(0)
        product.truncate()
        with tarfile.open(fileobj=product, mode="w") as archive:
            archive.add(".", filter=portable)
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except OSError as error:
        sys.exit(f"The program's files could not be copied: {str(error)[:500]}")
