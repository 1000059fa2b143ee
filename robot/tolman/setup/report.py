"""What `tolman doctor` finds, told as it goes."""

from tolman.setup.dialogue import Owner


class Report:
    def __init__(self, owner: Owner) -> None:
        self.problems: list[str] = []
        self._owner = owner

    def ok(self, text: str) -> None:
        self._owner.tell(f"ok    {text}")

    def note(self, text: str) -> None:
        """Worth knowing, but the robot can run."""
        self._owner.tell(f"note  {text}")

    def problem(self, text: str) -> None:
        """The text names the fix too."""
        self.problems.append(text)
        self._owner.tell(f"FAIL  {text}")
