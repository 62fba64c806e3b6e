"""The full parser of a file: aliases, resources, and the checks on what was read."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from interp.ir.attributes import EMPTY, DictAttr, LocationAttr
from interp.ir.core import IMPLIED, Block, Module, Op, Registry, Value
from interp.ir.types import Type
from interp.support.diagnostics import Source, shorten
from interp.support.limits import MAX_ALIAS_EXPANSION, MAX_NESTING, ORDINARY_NESTING, headroom
from interp.syntax.scanner import ALIAS, STRING
from interp.tables import verify
from interp.text.forms import Form
from interp.text.parser import Parser


class FileParser(Parser):
    def __init__(self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        self._weights: dict[str, tuple[int, int]] = {}  # of each alias: expanded size, and depth
        self._verifier = verify.Verifier()
        self._in_context: list[Op] = []

    def module(self) -> Module:
        region = self.scope.region
        block = region.add_block()
        sections = []
        while not self.at_end():
            start = self.pos
            if self.at(("#", "!")):
                self._alias_definition()
            elif self.at("{-#"):
                self._resources()
            else:
                self._top_level_op(block)
                continue
            sections.append((start, self.last))
        self.close_scope(self.scope, None)
        root = block.first
        if root is None or root is not block.last or root.name != "builtin.module":
            root = Op.build(self.dialects.signature("builtin.module"), (), [region], origin=IMPLIED)
        root.block = None
        self._check_whole()
        module = Module(self.source, self.dialects, root)
        module.aliases, module.sections = self.aliases, sections
        module.dialect_symbols = self.dialect_symbols
        module.operand_places, module.open_ended = self.operand_places, self.open_ended
        return module

    def _top_level_op(self, block: Block) -> None:
        block.append(self.operation())

    def operation(self) -> Op:
        op = super().operation()
        info = op.signature.info
        if info is not None:
            self._verify(op)
            if op.regions or "Terminator" in info.traits:
                self._in_context.append(op)
        return op

    def _verify(self, op: Op) -> None:
        """All that does not depend on where the op stands."""
        if problem := self._verifier.check(op):
            raise self.error(problem, op.start)

    def imply(
        self,
        block: Block,
        name: str,
        operands: Iterable[Value] = (),
        result_types: Iterable[Type] = (),
        attributes: DictAttr = EMPTY,
    ) -> Op:
        """A terminator that is left out must fit its parent as well as one that is written."""
        op = super().imply(block, name, operands, result_types, attributes)
        if op.has_trait("Terminator"):
            self._in_context.append(op)
        return op

    def _check_whole(self) -> None:
        for alias, pos in self.location_aliases.items():
            if not isinstance(self.aliases.get(alias), LocationAttr):
                fault = "is not a location" if alias in self.aliases else "is not defined"
                raise self.error(f"the alias '{shorten(alias)}' {fault}", pos)
        for op in self._in_context:
            if problem := verify.check_context(op):
                raise self.error(problem, op.start)
        if self.forward_uses:
            from interp.ir.dominance import Dominance

            dominance = Dominance()
            for user, value, pos in self.forward_uses:
                if not dominance.reaches(value, user):
                    raise self.error(f"'{shorten(value.name)}' is used before it is defined", pos)

    def _alias_definition(self) -> None:
        start, name = self.pos, self.take(ALIAS)
        if name is None or "." in name:
            raise self.error("expected an alias's name, which has no '.'", start)
        if name in self.aliases:
            raise self.error(f"the alias '{shorten(name)}' is defined twice", start)
        self.expect("=")
        body, self.deepest = self.pos, 0
        value = self.type() if name[0] == "!" else self.attribute()
        size, depth = self._weights[name] = self._weigh(body, self.deepest)
        if not isinstance(value, LocationAttr):  # those are referred to, and never expanded
            self._check_weight(size, depth, start)
        self.aliases[name] = value

    def _weigh(self, start: int, own_depth: int) -> tuple[int, int]:
        """The size and depth that the text just read would have with its aliases expanded."""
        names = ALIAS.findall(self.text, start, self.last)
        weights = [self._weights[name] for name in names if name in self._weights]
        size = min(self.last - start + sum(size for size, _ in weights), 1 << 62)
        return size, max(own_depth, 1) + max((depth for _, depth in weights), default=0)

    def _check_weight(self, size: int, depth: int, pos: int) -> None:
        if depth > ORDINARY_NESTING:
            headroom.deepen()
        if depth > MAX_NESTING:
            raise self.error(f"with its aliases, nested more than {MAX_NESTING} levels deep", pos)
        if size > MAX_ALIAS_EXPANSION + len(self.text):
            raise self.error(f"its aliases expand to over {MAX_ALIAS_EXPANSION} characters", pos)

    def _resources(self) -> None:
        """`{-# dialect_resources: {...} #-}`, which is checked and then kept as text."""

        def entry() -> None:
            self.word_or_string("a resource's name")
            self.expect(":")
            if self.at("{"):
                self.descend()
                self.delimited("{}", entry)
                self.depth -= 1
            elif not self.take(re.compile(rf"{STRING}|true|false")):
                raise self.expected("a resource: a string, 'true' or 'false'")

        self.expect("{-#")
        if not self.at("#-}"):
            self.separated(entry)
        self.expect("#-}")
