"""Who is asking, and so which notes can be seen."""

import os
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple


class Shelf(NamedTuple):
    """Where a note is kept. With no session it is project knowledge; with no task it serves a whole session."""

    org: str
    project: str
    session: str = ""
    task: str = ""

    @property
    def scope(self) -> str:
        return "task" if self.task else "session" if self.session else "project"


class Identity(NamedTuple):
    """From Tipstaff's own records, never from anything that a model wrote."""

    org: str
    project: str
    session: str
    task: str

    @property
    def known(self) -> bool:
        return all(isinstance(part, str) and part.strip() for part in self)

    def shelves(self) -> list[Shelf]:
        """The narrowest first."""
        return [Shelf(*self), Shelf(*self[:3]), Shelf(*self[:2])]


def project_of(folder: Path) -> str:
    """The checkout that holds `folder`, or else the folder itself. A home folder kept in git is not one project."""
    folder = folder.resolve()
    home = Path(os.path.expanduser("~")).resolve()
    below_home = takewhile(lambda parent: parent != home, (folder, *folder.parents))
    roots = (parent for parent in below_home if (parent / ".git").is_file() or (parent / ".git/HEAD").exists())
    return os.fsencode(next(roots, folder)).decode(errors="backslashreplace")
