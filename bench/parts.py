"""`make prove` in parts, each meant to take under an hour on two cores."""

from fnmatch import fnmatchcase

# A pattern with a slash names rows. An area's name stands for those of its rows that no pattern names.
PARTS = {
    "repeating": ("routes",),
    "bad-days": (
        *("routes/people", "routes/moved-furniture", "routes/shut-door", "routes/cheap"),
        *("routes/clumsy", "routes/specular", "routes/unequal-wheels", "routes/slip"),
    ),
    "lost": ("routes/untaught*", "routes/restored*", "routes/carried*", "routes/no-hint*"),
    "marathon": ("routes/marathon", "routes/finds-itself", "localizer", "peers"),
    "change": ("change",),
    "change-cheap": ("change/*-cheap",),
    "floors": ("floors", "t_maze_experiment"),
    "people": ("people",),
    "people-cheap": ("people/*-cheap",),
    "tight-places": ("tight_places", "fleet", "docking"),
    "dodging": ("crowds", "cir_experiment", "trajectories", "overhead"),
    "hardware": ("hardware", "bases", "deployment", "install"),
    "unattended": ("hours", "soak", "storage", "integrations"),
}


def parts_of(row: str) -> list[str]:
    """The parts that run `area/name`, which should be just one."""
    named = [part for part, patterns in PARTS.items() if any(fnmatchcase(row, each) for each in patterns)]
    return named or [part for part, patterns in PARTS.items() if row.partition("/")[0] in patterns]
