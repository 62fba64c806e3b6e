"""Names for predicates that hold across compilations, such as `root.operand[0].op: name`.

A profile is measured on bytecode and applied to predicates, so both get the same names here. A
name says what is asked of the IR, and nothing of the rules, which is why a profile outlives them.

Every test in the bytecode is measured and named, for the report. Of the predicates only the plain
ones need a name, since a profile moves no others.

These names are part of the profile's stored format. The paths in `views/wording.py` are for
people and may be reworded, so the two share no code.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import assert_never

from interp.bytecode.program import (
    CHECKS,
    LOADS,
    SWITCHES,
    TESTS,
    Function,
    Group,
    Instruction,
    Slot,
)
from interp.ir.types import spell_types
from interp.support.diagnostics import shorten
from pdl.compiler.predicates import (
    WHICH_TYPE,
    ArgumentPosition,
    AttributeLiteralPosition,
    AttributePosition,
    ChoicePosition,
    ConstantQuestion,
    ConstraintPosition,
    ConstraintQuestion,
    CountQuestion,
    EqualToQuestion,
    ForEachPosition,
    GuardedQuestion,
    IsNotNullQuestion,
    OperandGroupPosition,
    OperandPosition,
    OperationNameQuestion,
    OperationPosition,
    Position,
    Predicate,
    Question,
    ResultGroupPosition,
    ResultPosition,
    RootPosition,
    SelectPosition,
    SourcePosition,
    TypeLiteralPosition,
    TypePosition,
    UsersPosition,
    YieldedPosition,
)

_LONGEST = 400


def _step(parent: str, word: str, detail: object = None) -> str:
    index = detail.index if isinstance(detail, Group) else detail  # a group's shape is left out
    if isinstance(detail, Slot):
        index = f"{detail.region}, {detail.number}"
    return shorten(f"{parent}.{word}" + ("" if index is None else f"[{index}]"), _LONGEST)


def _key(paths: list[str], question: str) -> str:
    return f"{', '.join(sorted(paths) if question == 'are_equal' else paths)}: {question}"


def answer_text(answer: object) -> str:
    return shorten(spell_types(answer) if isinstance(answer, tuple) else str(answer), _LONGEST)


def predicate_key(predicate: Predicate) -> str:
    """Of a predicate for which `is_plain` holds."""
    return _key([_path(position) for position in predicate.reads], _question(predicate.question))


def _question(question: Question) -> str:
    match question:
        case IsNotNullQuestion():
            return "is_not_null"
        case OperationNameQuestion():
            return "operation_name"
        case ConstantQuestion():
            return "type" if question is WHICH_TYPE else "attribute"
        case CountQuestion():
            return f"{question.of}_count_at_least" if question.at_least else f"{question.of}_count"
        case EqualToQuestion():
            return "are_equal"
        case ConstraintQuestion() | GuardedQuestion():
            raise AssertionError("a plain predicate asks no such question")
        case _:
            assert_never(question)


def _path(position: Position) -> str:
    match position:
        case RootPosition():
            return "root"
        case AttributeLiteralPosition() | TypeLiteralPosition():
            return "value"
        case ArgumentPosition():
            return _step(_path(position.parent), "argument", position.slot)
        case YieldedPosition():
            return _step(_path(position.parent), "yielded", position.slot)
        case OperationPosition():
            return _step(_path(position.parent), "op")
        case OperandPosition():
            return _step(_path(position.parent), "operand", position.index)
        case OperandGroupPosition():
            return _step(_path(position.parent), "operands", position.group)
        case ResultPosition():
            return _step(_path(position.parent), "result", position.index)
        case ResultGroupPosition():
            return _step(_path(position.parent), "results", position.group)
        case AttributePosition():
            return _step(_path(position.parent), "attribute", position.name)
        case TypePosition():
            return _step(_path(position.parent), "type")
        case (
            UsersPosition() | ForEachPosition() | ConstraintPosition()
            | ChoicePosition() | SourcePosition() | SelectPosition()
        ):  # fmt: skip
            raise AssertionError("a plain predicate reads no such position")
        case _:
            assert_never(position)


def register_paths(matcher: Function) -> list[str]:
    paths = ["root", *["value"] * (len(matcher.registers) - 1)]
    for instruction in matcher.code:
        if word := _step_word(instruction):
            source, result = instruction.args[0], instruction.results[0]
            paths[result] = _step(paths[source], word, instruction.data)
    return paths


def _step_word(load: Instruction) -> str | None:
    """The word for the step that an instruction takes, if it takes one. `_path` uses the same."""
    opcode = load.opcode
    if opcode in ("get_argument", "get_yielded"):
        return opcode.removeprefix("get_")
    if opcode not in LOADS:
        return "each" if opcode == "foreach" else None
    match opcode:
        case "get_defining_op":
            return "op"
        case "get_attribute_type" | "get_value_type":
            return "type"
        case (
            "get_operand" | "get_operands" | "get_result" | "get_results"
            | "get_attribute" | "get_users"
        ):  # fmt: skip
            return opcode.removeprefix("get_")
        case "extract" | "create_attribute" | "create_type" | "create_types" | "create_range":
            return None
        case _:
            assert_never(opcode)


def instruction_key(test: Instruction, paths: list[str]) -> str:
    return _key([paths[register] for register in test.args], _question_of(test))


def _question_of(test: Instruction) -> str:
    opcode = test.opcode
    if opcode not in TESTS:
        return test.as_call.name
    match opcode:
        case "is_not_null" | "are_equal":
            return opcode
        case "check_operation_name" | "switch_operation_name":
            return "operation_name"
        case "check_attribute" | "switch_attribute":
            return "attribute"
        case "check_type" | "check_types" | "switch_type" | "switch_types":
            return "type"
        case "switch_operand_count" | "switch_result_count":
            return opcode.removeprefix("switch_")
        case "check_operand_count" | "check_result_count":
            question = opcode.removeprefix("check_")
            return f"{question}_at_least" if test.as_count.at_least else question
        case _:
            assert_never(opcode)


def answers(test: Instruction) -> Iterator[tuple[str, int]]:
    """Each answer that a test looks for, and where it then goes."""
    if test.opcode in SWITCHES:
        yield from zip(map(answer_text, test.as_cases), test.targets[1:], strict=True)
    else:
        yield answer_text(test.as_case if test.opcode in CHECKS else True), test.targets[0]
