"""A call of a native in a case. The native is run if it can be, and otherwise its meaning is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

from interp.ir.attributes import Attribute
from interp.ir.core import Op, Value
from interp.natives.binding import NativeError
from interp.symbolic.terms import TRUE, Term
from interp.symbolic.values import Constant, Flags, UnsupportedError
from pdl.rules.model import CallNode

if TYPE_CHECKING:
    from pdl.tools.prove.case import Case


class NativeCall:
    """It is also the `Call` that a meaning is given."""

    def __init__(
        self, case: Case, node: CallNode, args: Sequence[object], is_rewrite: bool
    ) -> None:
        self._case = case
        self._node = node
        self._args = args
        self._is_rewrite = is_rewrite
        self._native = case.meanings.natives.find(node.name, is_rewrite)
        self._meaning = case.meanings.native(node.name)
        self._can_run = not is_rewrite and self._reads_only_what_is_known()
        self.has_meaning = self._can_run or self._meaning is not None
        self.required: list[Term] = []
        self.unknown, self.numbers = case.unknown, case.numbers
        self.is_constant, self.is_used = case.is_constant, case.is_used

    def _reads_only_what_is_known(self) -> bool:
        if self._native is None:
            return False
        reads = self._native.reads
        reads_signature = reads is not None and reads.extent == "signature"
        for arg in self._args:
            first = next(iter(arg), None) if isinstance(arg, tuple) else arg
            if isinstance(first, Constant | Flags):
                return False
            if isinstance(first, Op | Value) and not reads_signature:
                return False
            attributes = self._case.ops[first].attributes if isinstance(first, Op) else {}
            if not all(isinstance(it, Attribute) for it in attributes.values()):
                return False
        return True

    def require(self, condition: Term) -> None:
        self.required.append(TRUE.like(condition))

    def _run(self) -> Sequence[object] | None:
        return self._case.meanings.constraint(self._node)(*self._args)

    def run(self) -> object:
        if any(isinstance(arg, Constant | Flags) for arg in self._args):
            raise UnsupportedError(f"'{self._node.name}' has no meaning for an unknown attribute")
        results = self._run()
        if not self._node.result_kinds:
            return results is not None
        return results[0] if results and len(results) == 1 else results

    def results(self) -> Sequence[object] | None:
        """None if it does not hold. Otherwise it holds where all of `required` do."""
        if self._can_run:
            return self._run()
        if self._meaning is None:
            raise UnsupportedError(f"the native '{self._node.name}' has no meaning")
        if self._meaning.is_trusted:
            self._case.trusted.append(self._node.name)
        answer = self._meaning.function(self, *self._args)
        count = len(self._node.result_kinds)
        if isinstance(answer, Term) and not count:
            self.require(answer)
            return ()
        if not count:
            if not self._is_rewrite and not isinstance(answer, bool):
                raise NativeError(
                    f"the meaning of '{self._node.name}' must return a term, True or False"
                )
            return () if answer or self._is_rewrite else None
        if answer is None:
            return None
        return [answer] if count == 1 else cast("Sequence[object]", answer)
