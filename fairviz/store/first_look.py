"""What the uncensored rows give away, roughly, to show while a run is still at work."""

from dataclasses import dataclass

_MOST_NAMED = 3


@dataclass(frozen=True)
class FirstLook:
    attribute: str
    leakage: float
    columns: dict[str, float]  # the leakage of each alone, if it surely tells; the worst first

    @property
    def text(self) -> str:
        text = (
            f"Before censoring, a quick attacker guesses {self.attribute} right about "
            f"{self.leakage * 100:.0f} times in 100."
        )
        named = [f"“{name}” ({leak * 100:.0f})" for name, leak in self.columns.items()]
        if not named:
            return text
        return f"{text} Most is given away by {', '.join(named[:_MOST_NAMED])}."
