"""Running one program on one module: finding matches at an op, and applying one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from interp.bytecode import Function, Instruction, Program
from interp.diagnostics import Diagnostic, PdlError, Place, error, note, shorten
from interp.ir.core import Op, Signature
from interp.ir.layouts import Outline
from interp.rewriter import RewriteError, Rewriter
from interp.vm.matching import Steps, stop
from interp.vm.rewriting import Found, FullDecoder
from interp.vm.specialise import Specialiser

if TYPE_CHECKING:
    from interp.natives.binding import Natives

HOT_AFTER = 16
"""Ops of one layout, or of one signature, that it takes to be worth specialising for."""

_MOST_COUNTED = 1 << 15  # signatures; beyond this, nearly all are unique, and counting starts again
_COLD: Any = object()


class Machine:
    """What it learns of shapes lasts only as long as it does: one run over one module."""

    def __init__(
        self,
        program: Program,
        rewriter: Rewriter,
        natives: Natives | None = None,
        hot_after: int | None = HOT_AFTER,
    ) -> None:
        """With `hot_after` None, nothing is specialised."""
        self.program = program
        self.rewriter = rewriter
        self._natives = natives
        self._found: list[Found] = []
        self.inspected: set[Op] = set()  # see `Decoder`
        self._registers: list[Any] = [None] * len(program.matcher.registers)
        decoder = self.decoder(program.matcher)
        self.general = Steps(decoder.decode)
        self._specialiser = Specialiser(self.general, decoder, self._registers)
        self._hot_after = hot_after
        self._hot_layouts = set(program.hot_layouts)
        self._by_signature: defaultdict[int, dict[Signature, Steps | None]] = defaultdict(dict)
        self._by_outline: dict[tuple[Outline, int], Steps | None] = {}
        self._seen: dict[object, int] = {}
        self._rewriters: dict[int, tuple[Function, Steps, list[None]]] = {}

    def decoder(self, function: Function, fuse: bool = True) -> FullDecoder:
        return FullDecoder(function, self._bind, self.rewriter, self._found, self.inspected, fuse)

    def _bind(self, function: Function, instruction: Instruction) -> Any:
        assert self._natives is not None, "a program that calls natives needs them"
        return self._natives.for_instruction(function, instruction)

    def matches(self, op: Op) -> list[Found] | None:
        """Every match with `op` as its root, in the order in which the matcher records them."""
        return next(self.search([op], {}), (op, None))[1]

    def search(self, ops: list[Op], urgent: dict[Op, None]) -> Iterator[tuple[Op, list[Found]]]:
        """Pop ops off two stacks, `urgent` first, which may grow meanwhile; give those that match.

        This is the hot loop of rewriting. Most ops cost it one look-up of their signature.
        """
        registers, found, by_signature = self._registers, self._found, self._by_signature
        while ops or urgent:
            op = urgent.popitem()[0] if urgent else ops.pop()
            steps = by_signature[len(op.operands)].get(op.signature, _COLD)
            if steps is None or op.block is None:
                continue
            registers[0] = op
            if steps is _COLD and (steps := self._steps_for(op)) is None:
                continue
            try:
                step = steps[0]
                while step is not stop:
                    step = steps[step(registers)]
            except RewriteError as problem:
                found.clear()
                raise self._failure(problem, problem.origin, None, op) from problem.__cause__
            if found:
                matches = found.copy()
                found.clear()
                yield op, matches

    def _steps_for(self, op: Op) -> Steps | None:
        if self._hot_after is None:
            return self.general
        signature, count = op.signature, len(op.operands)
        seen, outline = self._seen, signature.outline
        if len(seen) > _MOST_COUNTED:
            seen.clear()
        seen[signature] = times = seen.get(signature, 0) + 1
        if times > self._hot_after:
            steps = self._by_signature[count][signature] = self._specialiser.specialise(True)
            return steps
        steps = self._by_outline.get((outline, count), _COLD)
        if steps is _COLD:
            seen[outline] = times = seen.get(outline, 0) + 1
            is_profiled = (outline.name, outline.layout.keys) in self._hot_layouts
            if times <= self._hot_after and not is_profiled:
                return self.general
            steps = self._by_outline[outline, count] = self._specialiser.specialise(False)
        return steps

    def apply(self, found: Found, root: Op) -> None:
        """Run the rewriter of a match."""
        if found.rule not in self._rewriters:
            function = self.program.rewriters[self.program.rules[found.rule].rewriter]
            spare = [None] * (len(function.registers) - function.parameters)
            self._rewriters[found.rule] = function, Steps(self.decoder(function).decode), spare
        function, steps, spare = self._rewriters[found.rule]
        registers = [*found.args, *spare]
        self.rewriter.insert_before(root, found.ops)
        at = 0
        try:
            while at >= 0:
                at = steps[at](registers)
            self.rewriter.check()
        except RewriteError as problem:
            origin = function.code[at].origin if at >= 0 else None
            raise self._failure(problem, origin, found.rule, root) from problem.__cause__

    def _failure(
        self, problem: RewriteError, origin: int | None, rule: int | None, root: Op
    ) -> PdlError:
        if rule is None and origin is not None:
            rule = self.program.origins[origin].rule
        at_root = problem.op is None or problem.op.start == root.start
        notes = [*problem.notes]
        if not at_root:
            notes.append(
                note(f"the rule matched this '{root.name}'", self.rewriter.module.place(root))
            )
        message = str(problem) if problem.op else f"at '{shorten(root.name)}': {problem}"
        return self.blame(message, problem.op or root, rule, origin, notes)

    def blame(
        self,
        message: str,
        op: Op,
        rule: int | None,
        origin: int | None = None,
        notes: Iterable[Diagnostic] = (),
    ) -> PdlError:
        """An error at an op, which names a rule and shows the part of it that is at fault."""
        info = self.program.rules[rule] if rule is not None and self.program.rules else None
        if info is not None:
            place = place_of(self.program, info.origin if origin is None else origin)
            notes = [note(f"in rule {info.name}", place), *notes]
        return error(message, self.rewriter.module.place(op), info.name if info else None, notes)


def place_of(program: Program, origin: int) -> Place:
    _, file, line, column = program.origins[origin]
    return Place(program.files[file], line, column)
