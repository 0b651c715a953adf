"""Writing to descriptors, and over files."""

import os
import subprocess

import pytest


@pytest.mark.parametrize("path", ["/dev/stdout", "/dev/fd/1", "link"])
def test_an_open_descriptor_is_appended_to(cli, path):
    log = cli.folder / "log"
    log.write_text("earlier\n")
    (cli.folder / "link").symlink_to("/dev/stdout")
    words = ["generate", "narma10", "--rows", "3"]
    with log.open("a") as output:
        subprocess.run([*cli.start, *words, "-o", path], stdout=output, cwd=cli.folder, check=True)
    assert log.read_text() == "earlier\n" + cli(*words).stdout


def test_a_replaced_file_keeps_its_owner_and_mode(cli):
    path = cli.folder / "data.csv"
    path.write_text("old")
    path.chmod(0o640)
    owner = (
        (1234, 4321) if os.geteuid() == 0 else (os.geteuid(), max([os.getegid(), *os.getgroups()]))
    )
    os.chown(path, *owner)
    (cli.folder / "other").hardlink_to(path)
    cli("generate narma10 --rows 3 -o data.csv")
    found = path.stat()
    assert (found.st_uid, found.st_gid, found.st_mode & 0o777) == (*owner, 0o640)
    assert (path.read_text()[:3], (cli.folder / "other").read_text()) == ("u,y", "old")
