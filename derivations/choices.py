"""The forks in reading a step, and the way through all of them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field


@dataclass
class Choices:
    """The turns taken at each fork in one reading. Turns past the end of `script` are the first.

    At a strict fork the text is ambiguous. At any other, the reading that holds is the one meant.
    """

    script: list[int] = field(default_factory=list)
    taken: dict[Hashable, tuple[int, int, bool]] = field(default_factory=dict)

    def pick[T](self, key: Hashable, options: Sequence[T], strict: bool = False) -> T:
        if len(options) == 1:
            return options[0]
        key = (key, len(options))
        if key not in self.taken:
            fork = len(self.taken)
            self.taken[key] = (
                self.script[fork] if fork < len(self.script) else 0,
                len(options),
                strict,
            )
        return options[self.taken[key][0]]

    @property
    def strict(self) -> tuple[int, ...]:
        return tuple(turn for turn, _, strict in self.taken.values() if strict)

    def next(self) -> "Choices | None":
        forks = list(self.taken.values())
        while forks and forks[-1][0] + 1 == forks[-1][1]:
            forks.pop()
        if not forks:
            return None
        return Choices([turn for turn, _, _ in forks[:-1]] + [forks[-1][0] + 1])
