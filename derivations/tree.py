"""An expression as it was understood: every symbol has a meaning and every operator its reach."""

from dataclasses import dataclass, field
from typing import Literal

from bayescheck.derivations.meanings import Meaning


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Constant:
    """An unnamed constant: nothing as a term, one as a factor."""

    is_factor: bool = False


@dataclass(frozen=True)
class Eye:
    """I, whose size follows from what it meets unless an axis is named."""

    axis: str = ""


@dataclass(frozen=True)
class Known:
    meaning: Meaning
    text: str = field(default="", compare=False)


@dataclass(frozen=True)
class Defined:
    definition: "Definition"


@dataclass(frozen=True)
class Local:
    """An index, or the parameter of a function that the text defines."""

    name: str


@dataclass(frozen=True)
class Call:
    """`body` with other values for some free variables, and for some local names."""

    body: "Expr"
    variables: tuple[tuple[str, "Expr"], ...] = ()
    locals: tuple[tuple[str, "Expr"], ...] = ()
    text: str = field(default="", compare=False)


@dataclass(frozen=True)
class Sum:
    signs: tuple[int, ...]
    terms: tuple["Expr", ...]


@dataclass(frozen=True)
class Product:
    factors: tuple["Expr", ...]


@dataclass(frozen=True)
class Apply:
    """One of the functions in algebra.py, functions.py or distributions.py."""

    function: str
    arguments: tuple["Expr", ...]


@dataclass(frozen=True)
class Entry:
    """An entry of a vector or a matrix or, with `of_family`, one of a family such as φₙ."""

    base: "Expr"
    indices: tuple["Expr", ...]
    of_family: bool = False


@dataclass(frozen=True)
class Over:
    """A sum, product or list over an index. With no limits, it runs over what it indexes."""

    kind: Literal["sum", "prod", "column", "family"]
    index: str
    body: "Expr"
    limits: tuple["Expr", "Expr"] | None = None
    skipped: "Expr | None" = None


@dataclass(frozen=True)
class Derivative:
    """`by` is the expression below the line, which moves with `target`.

    While a hyperparameter moves, `held` keeps "none" of the results, the "means" or "all".
    """

    body: "Expr"
    by: "Expr"
    target: Meaning
    held: str = "none"


@dataclass(frozen=True)
class Integral:
    """`kernel` holds the body's Gaussian factors, if it has others too."""

    body: "Expr"
    variable: str
    kernel: "Expr | None" = None


@dataclass(frozen=True)
class Extremum:
    """Where the body is largest, or with `sign` -1, smallest."""

    body: "Expr"
    variable: str
    sign: int


type Expr = (
    Number | Constant | Eye | Known | Defined | Local | Call | Sum | Product | Apply | Entry | Over
    | Derivative | Integral | Extremum
)  # fmt: skip


@dataclass
class Uses:
    """What an expression rests on, through any definitions."""

    meanings: set[Meaning] = field(default_factory=set)
    definitions: list["Definition"] = field(default_factory=list)  # those that it names itself
    doubt: str = ""  # why it cannot be called wrong
    shape_doubt: str = ""  # why it cannot be called wrong for its shapes alone
    up_to: Literal["", "term", "factor"] = ""  # the kind of unnamed constant in it
    differentiates: bool = False
    integrates: bool = False
    exponentiates: bool = False  # it has exp or a distribution

    @property
    def variables(self) -> set[str]:
        return {name for meaning in self.meanings for name in meaning.needs}

    def add(self, other: "Uses") -> None:
        self.meanings |= other.meanings
        self.doubt = self.doubt or other.doubt
        self.shape_doubt = self.shape_doubt or other.shape_doubt
        self.up_to = self.up_to or other.up_to
        self.differentiates |= other.differentiates
        self.integrates |= other.integrates
        self.exponentiates |= other.exponentiates


@dataclass(frozen=True)
class Parameter:
    """A function's parameter: a free variable, a new name, or a symbol that only labels it."""

    kind: Literal["variable", "local", "label"]
    name: str


@dataclass(frozen=True, eq=False)
class Definition:
    text: str
    body: Expr
    uses: Uses
    parameters: tuple[Parameter, ...] = ()
    indices: tuple[str, ...] = ()

    @property
    def is_closed(self) -> bool:
        """Has it a value with no index or argument given?"""
        return not self.indices and all(p.kind != "local" for p in self.parameters)


ONE = Number(1)


def apply(function: str, *arguments: Expr) -> Apply:
    return Apply(function, arguments)


def power(base: Expr, exponent: float) -> Expr:
    return base if exponent == 1 else apply("power", base, Number(exponent))


def product(factors: list[Expr]) -> Expr:
    return factors[0] if len(factors) == 1 else Product(tuple(factors))
