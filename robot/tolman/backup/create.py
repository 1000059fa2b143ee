"""Taking a backup, which a running robot does not notice."""

from pathlib import Path

from tolman.backup.archive import Contents
from tolman.drivers.calibration import FILE_NAME, load_calibration
from tolman.errors import JobError
from tolman.store.database import Store, existing
from tolman.store.files import sync_folder, write_atomically


def create(data: Path, archive: Path) -> Contents:
    if not (data / FILE_NAME).exists():
        existing(data)
    contents = read_contents(data)
    make_folder(archive.parent)
    write_atomically(archive, contents.to_bytes())
    return contents


def read_contents(data: Path) -> Contents:
    with Store(data) as store:
        store.query("BEGIN")  # one view for both, whatever the robot stores meanwhile
        routes, memory = store.routes(), store.memory()
    return Contents(routes, memory, load_calibration(data) if (data / FILE_NAME).exists() else None)


def make_folder(folder: Path) -> None:
    try:
        if not folder.is_dir():
            folder.mkdir(parents=True)
            sync_folder(folder.parent)
    except OSError as error:
        raise JobError(f"cannot make the folder {folder}: {error.strerror}") from None
