"""What reading and writing need to know of an assembly format, worked out once for each op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import assert_never

from interp.ir.opinfo import OPERAND_SEGMENTS, RESULT_SEGMENTS, SINGLE, OpInfo
from interp.tables.relations import COUNTING_RULES, derivations
from interp.text.forms.assembly import (
    ALL,
    ALL_OPERANDS,
    ALL_RESULTS,
    ATTRIBUTE,
    OPERAND,
    REGION,
    SUCCESSOR,
    TYPE,
    Choice,
    Clauses,
    Custom,
    Dictionary,
    FormatError,
    Functional,
    Literal,
    Piece,
    Reference,
    Variable,
    leaves,
    parse_format,
)
from interp.text.forms.directives import Directive, find_directive


class Plan:
    """Raises FormatError unless the format gives every part of the op."""

    def __init__(self, info: OpInfo) -> None:
        if any(entry.kind == "property" or entry.hidden_default for entry in info.attributes):
            raise FormatError("the table does not say what the generic form would hold")
        self.info = info
        self.pieces = parse_format(info)
        self.attributes = {entry.name: entry for entry in info.attributes}
        self.groups = dict(
            zip(
                self.info.operand_keys + self.info.result_keys,
                info.operands + info.results,
                strict=True,
            )
        )
        found = [leaf for piece in self.pieces for leaf in leaves(piece)]
        variables = [leaf for leaf in found if isinstance(leaf, Variable)]
        self.slots = {(variable.kind, variable.name) for variable in variables}
        self.has_prop_dict = Dictionary("prop-dict") in found
        self.directives: dict[str, Directive] = {}
        self._check(self.pieces)
        for kind, names, everything in (
            (OPERAND, self.info.operand_keys, ALL_OPERANDS),
            (REGION, [group.name for group in info.regions], ALL),
            (SUCCESSOR, [group.name for group in info.successors], ALL),
        ):
            spelled = all((kind, name) in self.slots for name in names)
            if not spelled and (kind, everything) not in self.slots:
                raise FormatError(f"the format lacks an {kind}")

        self.spelled = {variable.name for variable in variables if variable.kind == ATTRIBUTE}
        self.spelled |= {variable.segments for variable in variables if variable.segments}
        if (OPERAND, ALL_OPERANDS) not in self.slots:
            self.spelled |= {OPERAND_SEGMENTS} & info.own_names
        if (TYPE, ALL_RESULTS) not in self.slots:
            self.spelled |= {RESULT_SEGMENTS} & info.own_names
        self._plan_types()

    def _plan_types(self) -> None:
        typed = {name for kind, name in self.slots if kind == TYPE}
        typed |= set(self.info.operand_keys if ALL_OPERANDS in typed else ())
        typed |= set(self.info.result_keys if ALL_RESULTS in typed else ())
        self.steps = derivations(self.info, typed | set(self.attributes))
        # These steps give one type for each value of a group, and so not the number of values.
        self.repeated = {target for rule, _, target in self.steps if rule not in COUNTING_RULES}
        derived = typed | {target for _, _, target in self.steps}
        if not derived.issuperset(self.info.operand_keys):
            raise FormatError("the type of an operand follows from C++")
        self.infers = any(
            key not in derived or (key in self.repeated and self.groups[key].arity != SINGLE)
            for key in self.info.result_keys
        )
        if self.infers and not self.info.infers_results:
            raise FormatError("the type of a result follows from C++")

    def _check(self, pieces: Sequence[Piece]) -> None:
        """Find the custom directives, and check that each optional group has a clear start."""
        for piece in pieces:
            if isinstance(piece, Custom):
                directive = find_directive(self.info.name.partition(".")[0], piece.name)
                kinds = " ".join(map(_kind, piece.arguments))
                if directive is None or directive.kinds not in (None, kinds):
                    raise FormatError(f"custom<{piece.name}> is written in C++")
                self.directives[piece.name] = directive
            elif isinstance(piece, Clauses):
                for clause in piece.clauses:
                    self._check(clause)
            elif isinstance(piece, Choice):
                self._check(piece.first + piece.second)
                first = opener(piece)
                can_peek = isinstance(first, Custom) and self.directives[first.name].starts
                if not (can_peek or isinstance(first, Literal | Variable)):
                    raise FormatError("cannot tell whether an optional group is there")
            elif not isinstance(piece, Literal | Variable | Dictionary | Functional | Reference):
                assert_never(piece)

    def is_flag(self, piece: Piece) -> bool:
        """Whether this is a unit attribute, for which the rest of its group or clause stands."""
        if not isinstance(piece, Variable) or piece.kind != ATTRIBUTE:
            return False
        return self.attributes[piece.name].kind == "unit"


def _kind(argument: Variable | Dictionary | Reference) -> str:
    """Such as "operand", "ref(type)", or "[type]" for a list of lists."""
    if isinstance(argument, Reference):
        return "string" if isinstance(argument.target, str) else f"ref({_kind(argument.target)})"
    if isinstance(argument, Dictionary):
        return argument.name
    return f"[{argument.kind}]" if argument.segments else argument.kind


def opener(choice: Choice) -> Piece | None:
    """The piece that tells whether an optional group's first branch is there."""
    solid = (p for p in choice.first if not isinstance(p, Literal) or p.text.strip())
    return next(solid, None)
