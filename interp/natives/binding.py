"""Binding a program's calls to Python functions. All that can be checked is, before any rewrite."""

from __future__ import annotations

import types
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence

from interp.bytecode.program import OP, Function, Instruction, Program, RegisterValue, place_of
from interp.natives.declare import CLASSES, WIRED_KINDS, Native, Reads, classes_of, kinds_of
from interp.natives.guard import Rewriter, check_parts, confirm, shown
from interp.rewrite.rewriter import RewriteError
from interp.support.diagnostics import (
    Diagnostic,
    PdlError,
    Place,
    counted,
    note,
    shorten,
    suggestion,
)
from interp.tables.literals import IN_FORCE, respelled, running_user_code
from interp.tables.registry import Dialects
from interp.tables.table import Table

Bound = Callable[..., tuple[RegisterValue, ...] | None]
"""Takes the arguments, after the rewriter if it is a rewrite. Gives the results, or None."""


class NativeError(RewriteError):
    """A native is missing, does not fit its call, or failed when it ran."""

    def __init__(self, message: str, *notes: Diagnostic) -> None:
        super().__init__(message, None, *notes)


class Natives:
    """The user's natives, and behind them the built-in ones."""

    def __init__(self, supplied: Iterable[Native] = (), tables: Sequence[Table] = ()) -> None:
        self._tables = tuple(tables)
        self._dialects = Dialects(tables)
        self._supplied = {(native.name, native.is_rewrite): native for native in supplied}
        self._bound: dict[object, Bound] = {}

    def supplied(self) -> list[Native]:
        return list(self._supplied.values())

    def with_tables(self, tables: Sequence[Table]) -> Natives:
        """The same natives, for a run whose other phases bring these tables."""
        return Natives(self.supplied(), [*self._tables, *tables])

    def is_supplied(self, name: str) -> bool:
        return any(name == known for known, _ in self._supplied)

    def find(self, name: str, is_rewrite: bool) -> Native | None:
        return self._supplied.get((name, is_rewrite)) or _built_in(name, is_rewrite, self._tables)

    def reads(self, name: str) -> Reads | None:
        """What a constraint declares that it reads."""
        native = self.find(name, False)
        if native is None or native.reads is None:
            return None
        if native.reads.through is None or (name, False) not in self._supplied:
            return native.reads
        through = Native(name, False, native.reads.through)
        guarded = _bind(through, (OP,), (), is_supplied=True)
        return native.reads._replace(through=lambda op: guarded(op) is not None)

    def fault(
        self, program: Program, function: Function, instruction: Instruction
    ) -> Diagnostic | None:
        """What is wrong with a call, if anything."""
        try:
            self.for_instruction(function, instruction)
        except NativeError as problem:
            if instruction.origin is None:
                return Diagnostic(str(problem), notes=problem.notes)
            index = program.origins[instruction.origin].rule
            rule = program.rules[index].name if program.rules else None
            place = place_of(program, instruction.origin)
            return Diagnostic(str(problem), place, rule, problem.notes)
        return None

    def for_instruction(self, function: Function, instruction: Instruction) -> Bound:
        call = instruction.as_call
        args = tuple([function.registers[register] for register in instruction.args])
        results = tuple([function.registers[register] for register in instruction.results])
        return self.bind(call.name, instruction.opcode == "apply_rewrite", args, results)

    def bind(
        self, name: str, is_rewrite: bool, arg_kinds: tuple[str, ...], result_kinds: tuple[str, ...]
    ) -> Bound:
        key = name, is_rewrite, arg_kinds, result_kinds
        if key not in self._bound:
            native = self.find(name, is_rewrite)
            if native is None:
                raise NativeError(self._missing(name, is_rewrite))
            is_supplied = (name, is_rewrite) in self._supplied
            bound = _bind(native, arg_kinds, result_kinds, is_supplied)
            if self._dialects.has_definitions:
                under = _as_user_code if is_supplied else _under
                bound = under(self._dialects, bound)
            self._bound[key] = bound
        return self._bound[key]

    def _missing(self, name: str, is_rewrite: bool) -> str:
        role, other = ("rewrite", "constraint") if is_rewrite else ("constraint", "rewrite")
        if self.find(name, not is_rewrite):
            return f"'{shorten(name)}' is called as a {role}, but it is marked @{other}"
        hint = suggestion(name, [known for known, _ in self._supplied]) or (
            "; define it in Python and pass --natives FILE.py ('pdl compile --emit=stubs' "
            "writes a start)"
        )
        return f"the native {role} '{shorten(name)}' is not supplied{hint}"


def _under(dialects: Dialects, bound: Bound) -> Bound:
    """The native, with these tables in force while it runs."""

    def call(*args: RegisterValue) -> tuple[RegisterValue, ...] | None:
        token = IN_FORCE.set(dialects)
        try:
            return bound(*args)
        finally:
            IN_FORCE.reset(token)

    return call


def _as_user_code(dialects: Dialects, bound: Bound) -> Bound:
    return running_user_code(dialects)(bound)


def _built_in(name: str, is_rewrite: bool, tables: Sequence[Table]) -> Native | None:
    from interp.natives.std import NATIVES

    native = NATIVES.get(name)
    if native is not None:
        return native if native.is_rewrite == is_rewrite else None
    return None if is_rewrite else _ods_native(name, tables)


def _ods_native(name: str, tables: Sequence[Table]) -> Native | None:
    from interp.tables.constraints import ods_constraint
    from interp.tables.includes import bundled_constraints

    predicate = ods_constraint(name, tables)
    if predicate is None:
        return None

    def holds(subject: RegisterValue) -> bool:
        return predicate(subject)

    entries = [*[table.constraints for table in tables], bundled_constraints()]
    kind = next(known[name]["on"] for known in entries if name in known)
    holds.__annotations__["subject"] = CLASSES[kind]
    return Native(name, False, holds, Reads("arguments"))


def _bind(
    native: Native, arg_kinds: Sequence[str], result_kinds: Sequence[str], is_supplied: bool
) -> Bound:
    name = native.name
    function = _guarded(native, bool(result_kinds)) if is_supplied else native.function
    annotations, returns = _annotations(native, len(arg_kinds))
    rewriter_count = 1 if native.is_rewrite else 0
    class_checks = []
    for index, (kind, annotation) in enumerate(zip(arg_kinds, annotations, strict=True)):
        kinds = kinds_of(annotation)
        if kinds is not None and kind not in kinds:
            wanted = " or ".join(map(_describe, sorted(kinds))) or "a plain Python value"
            message = (
                f"argument {index + 1} of '{name}' is {_describe(kind)}, but it takes {wanted}"
            )
            notes = [_definition(native)] if is_supplied else []
            raise NativeError(message, *notes)
        if kind in CLASSES:
            classes = classes_of(annotation) if kinds else (CLASSES[kind],)
            if native.is_rewrite or CLASSES[kind] not in classes:  # else the register's kind tells
                class_checks.append((index + rewriter_count, classes))
    _check_return_annotation(native, returns, result_kinds)
    _check_declaration(native, arg_kinds, result_kinds)
    is_single = len(result_kinds) == 1 and result_kinds[0] in CLASSES
    only_result = (CLASSES[result_kinds[0]],) if is_single else ()

    def call(*args: RegisterValue) -> tuple[RegisterValue, ...] | None:
        for index, classes in class_checks:
            if not isinstance(args[index], classes):
                if not native.is_rewrite:
                    return None
                raise NativeError(f"'{name}' cannot take {shorten(str(args[index]))}")
        try:
            value = function(*args)
        except RewriteError:
            raise
        except (Exception, SystemExit) as problem:
            raise _raised(native, problem) from problem
        if result_kinds:
            if isinstance(value, only_result):
                return (value,)
            return _results(native, value, result_kinds)
        return () if native.is_rewrite or value else None

    def test_one(arg: RegisterValue) -> tuple[RegisterValue, ...] | None:
        """`call` for a plain test of one argument, as most are."""
        try:
            return () if function(arg) else None
        except RewriteError:
            raise
        except (Exception, SystemExit) as problem:
            raise _raised(native, problem) from problem

    is_plain_test = not (native.is_rewrite or result_kinds or class_checks)
    return test_one if is_plain_test and len(arg_kinds) == 1 else call


def _guarded(native: Native, has_results: bool) -> Callable[..., object]:
    """A user's function, with checks of what it reads, what goes into the IR, and its verdict."""
    import inspect

    from interp.natives.stand_ins import stand_in

    reads_signature = native.reads is not None and native.reads.extent == "signature"

    def rewrite(inner: RegisterValue, *args: RegisterValue) -> object:
        rewriter = Rewriter(inner)
        value = native.function(rewriter, *args)
        confirm(rewriter)
        if not has_results and (value is False or inspect.isgenerator(value)):
            message = f"'{native.name}' returned {shown(value)}; a rewrite cannot fail or yield"
            raise NativeError(message, _definition(native))
        return _checked(value)

    def constraint(*args: RegisterValue) -> object:
        value = native.function(*(map(stand_in, args) if reads_signature else args))
        # Almost any object counts as true, which would make a slip a match. numpy has its own bool.
        if has_results or isinstance(value, int) or type(value).__name__ in ("bool", "bool_"):
            return _checked(value)
        message = f"'{native.name}' returned {shown(value)}; a constraint returns True or False"
        raise NativeError(message, _definition(native))

    if inspect.iscoroutinefunction(native.function):
        raise NativeError(f"'{native.name}' cannot be async", _definition(native))
    return rewrite if native.is_rewrite else constraint


def _checked(value: object) -> object:
    if isinstance(value, list | tuple):
        items = [*map(_checked, value)]
        return items if isinstance(value, list) else tuple(items)
    check_parts(value)
    return respelled(value)


def _annotations(native: Native, count: int) -> tuple[list[object], object]:
    """The annotations of a call's `count` arguments, and that of its result."""
    hints = _hints(native.function)
    rewriter_count = 1 if native.is_rewrite else 0
    parameters = _parameters(native, count, rewriter_count)
    return [hints.get(name) for name in parameters[rewriter_count:]], hints.get("return")


def _hints(function: Callable[..., object]) -> Mapping[str, object]:
    try:
        if type(function) is types.FunctionType:
            written = function.__annotations__
            if all(type(one) is type for one in written.values()):
                return written  # which `get_type_hints` takes ten times as long to find
        return typing.get_type_hints(function)
    except (NameError, TypeError, SyntaxError, AttributeError):
        return {}  # such as names that are imported only for type checking


def _parameters(native: Native, count: int, rewriter_count: int) -> Sequence[str]:
    """The name of the parameter that takes each argument."""
    function = getattr(native.function, "__wrapped__", native.function)
    if isinstance(function, types.FunctionType) and not hasattr(function, "__wrapped__"):
        code = function.__code__  # importing `inspect` would be a tenth of a short run
        given = count + rewriter_count
        required = code.co_argcount - len(function.__defaults__ or ())
        if required <= given <= code.co_argcount and not code.co_kwonlyargcount:
            return code.co_varnames[:given]
    import inspect

    signature = inspect.signature(native.function)
    try:
        bound = signature.bind(*range(count + rewriter_count))
    except TypeError:
        takes = max(0, len(signature.parameters) - rewriter_count)
        message = f"'{native.name}' is called with {counted(count, 'argument')}, but takes {takes}"
        after = " after the rewriter" if native.is_rewrite else ""
        raise NativeError(message + after, _definition(native)) from None
    names: list[str] = []
    for parameter, given in bound.arguments.items():
        names += [parameter] * (len(given) if isinstance(given, tuple) else 1)
    return names


def _check_declaration(
    native: Native, arg_kinds: Sequence[str], result_kinds: Sequence[str]
) -> None:
    extent = native.reads and native.reads.extent
    for kinds, verb, too_narrow in (
        (arg_kinds, "takes", ("arguments",)),
        (result_kinds, "returns", ("arguments", "signature")),
    ):
        for kind in kinds:
            if kind in WIRED_KINDS and extent in too_narrow:
                message = (
                    f"'{native.name}' {verb} {_describe(kind)}, so reads={extent!r} is too narrow"
                )
                raise NativeError(message, _definition(native))


def _check_return_annotation(native: Native, returns: object, result_kinds: Sequence[str]) -> None:
    if not result_kinds:
        return
    kinds = kinds_of(returns) if len(result_kinds) == 1 else None
    if returns in (bool, type(None)) or (kinds is not None and result_kinds[0] not in kinds):
        wanted = ", ".join(map(_describe, result_kinds))
        message = f"the rule expects {wanted} from '{native.name}', whose annotation says otherwise"
        raise NativeError(message, _definition(native))


def _results(
    native: Native, value: object, kinds: Sequence[str]
) -> tuple[RegisterValue, ...] | None:
    if (value is None or value is False) and not native.is_rewrite:
        return None
    values = [value] if len(kinds) == 1 else value
    if isinstance(values, list | tuple) and len(values) == len(kinds):
        results = tuple(map(_converted, values, kinds))
        if all(result is not None for result in results):
            return results
    wanted = ", ".join(map(_describe, kinds))
    message = f"'{native.name}' returned {shown(value)}, but the rule expects {wanted}"
    raise NativeError(message, _definition(native))


def _converted(value: object, kind: str) -> object:
    """`value` as a register of this kind holds it, or None if it is not of that kind."""
    if kind in CLASSES:
        return value if isinstance(value, CLASSES[kind]) else None
    if isinstance(value, list | tuple) and all(isinstance(v, CLASSES[kind[:-1]]) for v in value):
        return tuple(value)
    return None


def _describe(kind: str) -> str:
    if kind not in CLASSES:
        return f"a range of {kind}"
    return f"an {kind}" if kind[0] in "ao" else f"a {kind}"


def _code(native: Native) -> types.CodeType | None:
    import inspect

    return getattr(inspect.unwrap(native.function), "__code__", None)


def _definition(native: Native) -> Diagnostic:
    code = _code(native)
    place = Place(code.co_filename, code.co_firstlineno, 1) if code else None
    return note(f"'{native.name}' is defined here", place)


def _raised(native: Native, problem: BaseException) -> NativeError:
    code = _code(native)
    notes = raised_at(problem, code.co_filename) if code else []
    return NativeError(f"'{native.name}' raised {describe_exception(problem)}", *notes)


def describe_exception(problem: BaseException) -> str:
    text = problem.diagnostics[0].message if isinstance(problem, PdlError) else str(problem)
    return type(problem).__name__ + (f": {text}" if text else "")


def raised_at(problem: BaseException, file: str) -> list[Diagnostic]:
    """A note at the last line of `file` that the exception passed through."""
    import traceback

    frames = [f for f in traceback.extract_tb(problem.__traceback__) if f.filename == file]
    places = [Place(file, f.lineno or 1, 1, shorten(f.line or "", 120)) for f in frames[-1:]]
    return [note("raised here", place) for place in places]
