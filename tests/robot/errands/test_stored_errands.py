import shutil
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from tolman.backup.create import create
from tolman.backup.restore import restore
from tolman.link.errands import Entry, Queued, Schedule
from tolman.orders import Visit
from tolman.store import history
from tolman.store.database import Store
from tolman.store.history import Plans

SAMPLE = Path(__file__).parents[1] / "samples/format-1/tolman.db"
ROUND = Schedule("round", "0 9 * * *", (Visit("desk", confirm=True),), zone="UTC")


def entries(numbers):
    return [
        Entry(id=str(n), goal="a\nb", outcome="arrived", began=datetime(2027, 1, 1, tzinfo=UTC))
        for n in numbers
    ]


def stored(data):
    with Store(data) as store:
        return list(history.page(store.query).entries), store.plans()


def test_the_history_is_bounded_and_read_in_pages_and_a_damaged_entry_costs_only_itself(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(history, "MAX_BYTES", 100 * len(msgspec.json.encode(entries([100])[0])))
    with Store(tmp_path, create=True) as store:
        store.write(entries(range(100, 500)))
        store.query("UPDATE history SET crc = 0 WHERE position = (SELECT max(position) FROM history)")
        monkeypatch.setattr(history, "_STEP_BYTES", 2000)
        assert history.latest(store.query, 20) == list(history.page(store.query).entries[-20:])
        pages = [history.page(store.query, None, 2000)]
        while pages[0].earlier:
            pages.insert(0, history.page(store.query, pages[0].earlier, 2000))
    assert len(pages) > 5 and [entry for page in pages for entry in page.entries] == entries(range(400, 499))


def test_a_released_store_takes_a_history_and_keeps_its_format(tmp_path):
    shutil.copy(SAMPLE, tmp_path)
    assert stored(tmp_path) == ([], Plans())
    with Store(tmp_path) as store:
        names = store.names()
        store.write(entries([1]))
        assert (store.query("PRAGMA user_version"), store.names()) == ([(1,)], names)
    assert stored(tmp_path)[0] == entries([1])


def test_a_backup_brings_back_schedules_and_history_and_takes_no_later_errand_away(tmp_path):
    old, new, archive = tmp_path / "old", tmp_path / "new", tmp_path / "backup.zip"
    for data, numbers in ((old, [1, 2]), (new, [2, 3])):
        data.mkdir()
        with Store(data, create=True) as store:
            store.write([*entries(numbers), Plans((Queued("1", ROUND.visits),), (ROUND,) * (data == old))])
    assert "1 schedule, 2 past errands" in str(create(old, archive))
    restore(archive, new)
    assert stored(new) == (entries([1, 2, 3]), Plans(schedules=(ROUND,)))
