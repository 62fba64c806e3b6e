"""Finding the meanings of ops and natives: the user's, and behind them the bundled ones."""

from __future__ import annotations

import os
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from types import ModuleType
from typing import ParamSpec, TypeVar

from interp.ir.attributes import EMPTY, Attribute, DictAttr
from interp.ir.core import Op, Signature, Value
from interp.ir.types import I1, ComplexType, TensorType, Type, element_type
from interp.natives import std_meanings
from interp.natives.binding import Bound, NativeError, Natives, describe_exception, raised_at
from interp.natives.collect import NativeSource, collect, modules_for_files
from interp.natives.std.numbers import with_element
from interp.symbolic.natives import NativeMeaning
from interp.symbolic.ops import OpMeaning, shape_of
from interp.symbolic.values import InvalidOpError, UnsupportedError, count_of, sort_of
from interp.tables import verify
from interp.tables.literals import parse_type, running_user_code
from interp.tables.packages import dialects_with, import_part
from interp.tables.registry import Dialects
from pdl.rules.model import CallNode

_P = ParamSpec("_P")
_T = TypeVar("_T")
_OUR_FOLDERS = (os.path.dirname(__file__), os.path.dirname(os.path.dirname(std_meanings.__file__)))

Source = NativeSource | OpMeaning | NativeMeaning
Attributes = tuple[tuple[str, Attribute], ...]


class NoMatchError(Exception):
    """The rule cannot match in this case."""


@cache
def bundled_ops(dialect: str) -> Mapping[str, OpMeaning]:
    home = import_part(dialect, "meanings")
    return {meaning.name: meaning for meaning in (home.MEANINGS if home else ())}


@cache
def bundled_natives() -> Mapping[str, NativeMeaning]:
    homes = [import_part(name, "native_meanings") for name in dialects_with("native_meanings")]
    every = [meaning for home in filter(None, homes) for meaning in home.MEANINGS]
    return {meaning.name: meaning for meaning in (*std_meanings.MEANINGS, *every)}


def scalar_like(meaning: OpMeaning) -> Type:
    """How the op spells a scalar, here of `i1`."""
    return TensorType((), I1) if meaning.tensors_only else I1


def _guarded(name: str, function: Callable[_P, _T]) -> Callable[_P, _T]:
    """A user's meaning, whose faults are reported at their place in the user's file."""

    def call(*args: _P.args, **keywords: _P.kwargs) -> _T:
        try:
            return function(*args, **keywords)
        except (UnsupportedError, InvalidOpError, NoMatchError, NativeError):
            raise
        except Exception as problem:
            files = [frame.filename for frame in traceback.extract_tb(problem.__traceback__)]
            theirs = [file for file in files if not file.startswith(_OUR_FOLDERS)]
            notes = raised_at(problem, theirs[0]) if theirs else []
            message = f"the meaning of '{name}' raised {describe_exception(problem)}"
            raise NativeError(message, *notes) from problem

    return call


class Meanings:
    """All that is known of ops and natives in one run."""

    def __init__(self, sources: Iterable[Source], dialects: Dialects) -> None:
        self.dialects = dialects
        given = list(sources)
        declared: list[object] = [it for it in given if isinstance(it, OpMeaning | NativeMeaning)]
        with running_user_code(dialects):
            loaded = modules_for_files(
                [it for it in given if not isinstance(it, OpMeaning | NativeMeaning)]
            )
        for module in loaded:
            if isinstance(module, ModuleType):
                declared += vars(module).values()
        self.natives = Natives(collect(loaded), dialects.tables)
        self._ops = {
            it.name: replace(it, compute=_guarded(it.name, it.compute))
            for it in declared
            if isinstance(it, OpMeaning)
        }
        self._natives = {
            it.name: it._replace(function=_guarded(it.name, it.function))
            for it in declared
            if isinstance(it, NativeMeaning)
        }
        self._checked: dict[object, Signature | str] = {}

    def op(self, name: str | None) -> OpMeaning:
        if name is None:
            raise UnsupportedError("an op of any name has no meaning")
        found = self._ops.get(name) or bundled_ops(name.partition(".")[0]).get(name)
        if found is None:
            raise UnsupportedError(f"the op '{name}' has no meaning")
        return found

    def native(self, name: str) -> NativeMeaning | None:
        """A user's native does not get the meaning of the bundled one that it hides."""
        if name in self._natives or self.natives.is_supplied(name):
            return self._natives.get(name)
        return bundled_natives().get(name)

    def constraint(self, call: CallNode) -> Bound:
        """The native itself."""
        kinds = tuple([str(arg.kind) for arg in call.args])
        return self.natives.bind(call.name, False, kinds, call.result_kinds)

    def signature(
        self,
        meaning: OpMeaning,
        operands: tuple[Type, ...],
        attributes: Attributes,
        results: tuple[Type, ...],
    ) -> Signature | str:
        """The op's signature, or what is wrong with the op."""
        key = meaning, operands, attributes, results
        if key not in self._checked:
            own = DictAttr(dict(attributes))
            signature = self.dialects.signature(meaning.name, EMPTY, own, results)
            op = Op.build(signature, [Value.build(type_, None, 0) for type_ in operands])
            problem = verify.check_form(op) or verify.check_types(op)
            try:
                _check_elements(meaning, operands, results)
                _check_shapes(meaning, operands, results)
            except InvalidOpError as complaint:
                problem = problem or f"'{meaning.name}' {complaint}"
            self._checked[key] = problem or signature
        return self._checked[key]


def _check_elements(meaning: OpMeaning, operands: Sequence[Type], results: Sequence[Type]) -> None:
    words = meaning.operand_elements(len(operands))
    if words is None or len(results) != len(meaning.results):
        raise InvalidOpError("has the wrong number of operands or results")
    elements: dict[str, Type] = {}
    for word, type_ in zip(words + meaning.results, (*operands, *results), strict=True):
        sort_of(type_)
        count_of(type_)
        element = element_type(type_)
        if word in meaning.admits:
            fits = meaning.admits[word](element) and elements.setdefault(word, element) is element
        else:
            fits = element is parse_type(word)
        if not fits and isinstance(element, ComplexType):
            raise UnsupportedError(f"'{meaning.name}' has no meaning for {element}")
        if not fits or (meaning.tensors_only and not isinstance(type_, TensorType)):
            every = verify.list_types([*operands, *results])
            raise InvalidOpError(f"cannot have {type_} among {every}")


def _check_shapes(meaning: OpMeaning, operands: Sequence[Type], results: Sequence[Type]) -> None:
    shapes = [with_element(type_, I1) for type_ in (*operands, *results)]
    scalar = scalar_like(meaning)
    needs_one_shape = meaning.is_elementwise and not meaning.checks_shapes
    for place, shape in enumerate(shapes if needs_one_shape else ()):
        if shape is not shapes[-1] and not (shape is scalar and place in meaning.may_be_scalar):
            raise InvalidOpError("needs one shape for its operands and results")
    if meaning.first_scalar is not None:
        for type_ in operands[meaning.first_scalar :]:
            if shape_of(type_):
                raise InvalidOpError(f"needs a scalar in place of {type_}")
