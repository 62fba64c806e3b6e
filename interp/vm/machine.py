"""Running one program on one module: finding matches at an op, and applying one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from interp.bytecode.program import CONSTANTS, Function, Instruction, Program, place_of
from interp.ir.core import Changes, Op, Signature
from interp.ir.layouts import Outline
from interp.ir.variants import UnreadSignature
from interp.rewrite import in_place
from interp.rewrite.rewriter import RewriteError, Rewriter
from interp.support.diagnostics import Diagnostic, PdlError, error, note, shorten
from interp.vm.matching import END, UNKNOWN, Fused, Jump, Registers, Steps, done
from interp.vm.reach import Watcher
from interp.vm.rewriting import Found, FullDecoder, bypass_of

if TYPE_CHECKING:
    from interp.natives.binding import Bound, Natives
    from interp.natives.declare import Reads
    from interp.vm.specialise import Matcher, Specialiser
    from interp.vm.user_index import UserIndexes
    from interp.vm.users import UserSearch

HOT_AFTER = 4
"""Ops of one layout, or of one signature, that it takes to be worth specialising for."""

_MOST_COUNTED = 1 << 15  # signatures; beyond this, nearly all are unique, and counting starts again


class _Prepared:
    """A rewriter, ready to run. The constants that it starts with are loaded once."""

    __slots__ = ("bypass", "spare", "start", "steps")

    def __init__(self, function: Function, steps: Steps) -> None:
        self.steps = steps
        self.bypass = bypass_of(function)
        registers: Registers = [None] * len(function.registers)
        self.start = 0
        while self.start != END and function.code[self.start].opcode in CONSTANTS:
            self.start = steps[self.start](registers)
        self.spare = registers[function.parameters :]  # those after the arguments


class _IgnoredKeys(dict[tuple[str, ...], bool]):
    """Whether a matcher does the same whatever the values of these attributes."""

    def __init__(self, matcher: Function) -> None:
        self._matcher = matcher

    def __missing__(self, keys: tuple[str, ...]) -> bool:
        self[keys] = not any(
            one.opcode == "apply_constraint"
            or (one.opcode == "get_attribute" and one.as_name in keys)
            for one in self._matcher.code
        )
        return self[keys]


class Machine:
    """One run of a program over one module. Its specialised matchers end with the run."""

    def __init__(
        self,
        program: Program,
        rewriter: Rewriter,
        natives: Natives | None = None,
        hot_after: int | None = HOT_AFTER,
    ) -> None:
        """With `hot_after` None, nothing is specialised and no answer is remembered."""
        self.program = program
        self.rewriter = rewriter
        self._natives = natives
        self._found: list[Found] = []
        self._registers: Registers = [None] * len(program.matcher.registers)
        self.watcher = Watcher(self._registers)
        self.inspected = self.watcher.inspected  # see `Decoder`
        self.declared = _declarations(program.matcher, natives)
        self._constraints: dict[object, Bound] = {}  # as the matcher calls them
        self._decoder = self.decoder(program.matcher)
        self._decoder.user_search = self._user_search
        self._user_indexes: UserIndexes | None = None
        self.general = Steps(self._decoder.decode)
        self._hot_after = hot_after
        self._specialiser: Specialiser | None = None  # a short run needs none
        self._hot_layouts = set(program.hot_layouts)
        # In these two, None is for ops that no rule can match.
        self._by_outline: dict[tuple[Outline, int], Matcher | None] = {}
        self._by_signature: dict[Signature, Jump | None] = {}  # for one count of operands
        self._ignored = _IgnoredKeys(program.matcher)
        self._seen: dict[object, int] = {}
        self._rewriters: dict[object, _Prepared] = {}  # by rule, and by code

    def _user_search(self, register: int) -> UserSearch:
        from interp.vm.users import UserSearch

        return UserSearch(self, self._found, self._decoder, register)

    def user_indexes(self) -> UserIndexes:
        if self._user_indexes is None:
            from interp.vm.user_index import UserIndexes

            plain = self.decoder(self.program.matcher, fuse=False)
            self._user_indexes = UserIndexes(plain, self.declared, self._registers)
        return self._user_indexes

    def notice(self, changes: Changes | None) -> None:
        """A matcher that searches users must hear of each change. None is for unknown changes."""
        if changes is None:
            self._user_indexes = None
        elif self._user_indexes is not None:
            self._user_indexes.update(changes)

    def _new_specialiser(self) -> Specialiser:
        from interp.vm.specialise import Specialiser

        parts = self.general, self._decoder, self._registers
        if self._hot_after is None or not any(self.declared.values()):
            return Specialiser(*parts)
        from interp.vm.neighbourhoods import NeighbourhoodSpecialiser

        return NeighbourhoodSpecialiser(*parts, self.declared, self.watcher, self._hot_after)

    def decoder(self, function: Function, fuse: bool = True) -> FullDecoder:
        return FullDecoder(function, self._bind, self.rewriter, self._found, self.inspected, fuse)

    def _bind(self, function: Function, instruction: Instruction) -> Bound:
        assert self._natives is not None, "a program that calls natives needs them"
        bound = self._natives.for_instruction(function, instruction)
        is_matcher = function is self.program.matcher
        reads = self.declared[instruction.as_call.name] if is_matcher else None
        if reads is None:
            return bound
        arg_kinds = tuple([function.registers[register] for register in instruction.args])
        result_kinds = tuple([function.registers[register] for register in instruction.results])
        key = instruction.as_call.name, arg_kinds, result_kinds
        if key not in self._constraints:
            self._constraints[key] = self._as_declared(bound, reads, arg_kinds, result_kinds)
        return self._constraints[key]

    def _as_declared(
        self, bound: Bound, reads: Reads, arg_kinds: tuple[str, ...], result_kinds: tuple[str, ...]
    ) -> Bound:
        """A constraint that remembers its answers, or notes what it reads."""
        from interp.natives.answers import remembered, remembered_by_constant

        if self._hot_after is not None:
            if reads.constant is not None:
                constant_behind = partial(self.watcher.constant_behind, reads.constant)
                return remembered_by_constant(bound, constant_behind)
            bound = remembered(bound, reads, arg_kinds, result_kinds)
        if reads.extent in ("producers", "users"):
            return self.watcher.watched(bound, reads, arg_kinds, is_test=not result_kinds)
        return bound

    def matches(self, op: Op) -> list[Found] | None:
        """Every match with `op` as its root, in the order in which the matcher records them."""
        for _, matches in self.search([op], {}):
            return matches
        return None

    def search(self, ops: list[Op], urgent: dict[Op, None]) -> Iterator[tuple[Op, list[Found]]]:
        """Pop ops off two stacks, `urgent` first, which may grow meanwhile; give those that match.

        This is the hot loop of rewriting. Most ops cost it one look-up of their signature.
        """
        registers, found, jump_of = self._registers, self._found, self._by_signature.get
        while True:
            if urgent:
                op = urgent.popitem()[0]
            elif ops:
                op = ops.pop()
            else:
                return
            jump = jump_of(op.signature, UNKNOWN)
            if jump is None or op.block is None:
                continue
            registers[0] = op
            step, count = jump
            if count != len(op.operands):
                step = self._first_step(op)
            try:
                while step is not done:
                    step = step(registers)
            except RewriteError as problem:
                found.clear()
                raise self._failure(problem, problem.origin, None, op) from problem.__cause__
            if found:
                matches = found.copy()
                found.clear()
                yield op, matches

    def _first_step(self, op: Op) -> Fused:
        """The first step for a root op. The more common its kind, the more specialised that is."""
        if self._hot_after is None:
            return self._run_general
        signature, seen = op.signature, self._seen
        count = len(op.operands)
        if type(signature) is UnreadSignature and self._ignored[signature.variants.keys]:
            signature = signature.variants.model  # which many ops share
            jump = self._by_signature.get(signature, UNKNOWN)
            if jump is None:
                return done
            if jump[1] == count:
                return jump[0]
        outline = signature.outline
        if (outline, count) not in self._by_outline:
            seen[outline] = times = seen.get(outline, 0) + 1
            is_profiled = (outline.name, outline.layout.keys) in self._hot_layouts
            if times <= self._hot_after and not is_profiled:
                return self._run_general
            self._specialiser = self._specialiser or self._new_specialiser()
            if self._specialiser.never_matches():
                self._by_outline[outline, count] = None
            else:
                self._by_outline[outline, count] = self._specialiser.specialised()
        matcher = self._by_outline[outline, count]
        if matcher is None:
            self._by_signature[signature] = None
            return done
        if signature in self._by_signature:
            return matcher.first
        if matcher.varies_by_signature:
            if len(seen) > _MOST_COUNTED:
                seen.clear()
            seen[signature] = times = seen.get(signature, 0) + 1
            if times <= self._hot_after:
                return matcher.first
        first = matcher.first_for_signature()
        self._by_signature[signature] = first, count
        return first

    def _run_general(self, registers: Registers) -> Fused:
        at, steps = 0, self.general
        while at != END:
            at = steps[at](registers)
        return done

    def apply(self, found: Found, root: Op) -> None:
        """Run the rewriter of a match."""
        prepared = self._rewriters.get(found.rule) or self._prepare(found.rule)
        args, rewriter, bypass = found.args, self.rewriter, prepared.bypass
        if bypass is not None:
            old, new = args[bypass[0]], args[bypass[1]]
            if old is root and new is not None and in_place.bypass(rewriter, old, new):
                return
        registers = [*args, *prepared.spare]
        rewriter.insert_before(root, found.ops)
        at, steps = prepared.start, prepared.steps
        try:
            while at >= 0:
                at = steps[at](registers)
            rewriter.check()
        except RewriteError as problem:
            origin = self._function_of(found.rule).code[at].origin if at >= 0 else None
            raise self._failure(problem, origin, found.rule, root) from problem.__cause__

    def _function_of(self, rule: int) -> Function:
        return self.program.rewriters[self.program.rules[rule].rewriter]

    def _prepare(self, rule: int) -> _Prepared:
        """Decode a rule's rewriter. Rewriters that differ only in their origins share steps."""
        function = self._function_of(rule)
        without_origins = [instruction[:-1] for instruction in function.code]
        key = function.parameters, function.registers, *without_origins
        if key not in self._rewriters:
            self._rewriters[key] = _Prepared(function, Steps(self.decoder(function).decode))
        prepared = self._rewriters[rule] = self._rewriters[key]
        return prepared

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


def _declarations(matcher: Function, natives: Natives | None) -> dict[str, Reads | None]:
    """What each constraint of a matcher reads."""
    if natives is None:
        return {}
    names = {one.as_call.name: None for one in matcher.code if one.opcode == "apply_constraint"}
    return {name: natives.reads(name) for name in names}
