"""What all time-aligned annotation formats have in common."""

from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Interval:
    start: float | None  # None where the file gives no usable time
    end: float | None
    text: str
    line: int
    speaker: str = ""


@dataclass(frozen=True)
class Tier:
    name: str
    intervals: list[Interval]  # only those with text
    participant: str = ""
    dependent: bool = False  # it annotates another tier, as a translation does


@dataclass(frozen=True)
class Document:
    tiers: list[Tier]
    media: list[str] = field(default_factory=list)  # linked recordings, the best first
