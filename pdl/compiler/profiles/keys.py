"""Names for predicates that hold across compilations, such as `root.operand[0].op: name`.

A profile is measured on bytecode and applied to predicates, so both get the same names here. A
name says what is asked of the IR, and nothing of the rules, which is why a profile outlives them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import assert_never

from interp.bytecode.program import Function, Group, Instruction
from interp.ir.types import spell_types
from interp.support.diagnostics import shorten
from pdl.compiler.predicates import (
    WHICH_TYPE,
    AttributeLiteralPosition,
    AttributePosition,
    ConstantQuestion,
    ConstraintPosition,
    ConstraintQuestion,
    CountQuestion,
    EqualToQuestion,
    ForEachPosition,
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
    TypeLiteralPosition,
    TypePosition,
    UsersPosition,
)

_LONGEST = 400

# The word for the step that each instruction takes. `_path` uses the same words.
_BY_OPCODE = {
    "get_defining_op": "op",
    "get_operand": "operand",
    "get_operands": "operands",
    "get_result": "result",
    "get_results": "results",
    "get_attribute": "attribute",
    "get_attribute_type": "type",
    "get_value_type": "type",
    "get_users": "users",
    "foreach": "each",
}


def _step(parent: str, word: str, detail: object = None) -> str:
    index = detail.index if isinstance(detail, Group) else detail  # a group's shape is left out
    return shorten(f"{parent}.{word}" + ("" if index is None else f"[{index}]"), _LONGEST)


def _key(paths: list[str], question: str) -> str:
    return f"{', '.join(sorted(paths) if question == 'are_equal' else paths)}: {question}"


def answer_text(answer: object) -> str:
    return shorten(spell_types(answer) if isinstance(answer, tuple) else str(answer), _LONGEST)


def predicate_key(predicate: Predicate) -> str:
    question = predicate.question
    positions = question.args if isinstance(question, ConstraintQuestion) else predicate.reads
    return _key([_path(position) for position in positions], _question(question))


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
        case ConstraintQuestion():
            return "constraint"
        case _:
            assert_never(question)


def _path(position: Position) -> str:
    match position:
        case RootPosition():
            return "root"
        case ConstraintPosition() | AttributeLiteralPosition() | TypeLiteralPosition():
            return "value"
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
        case UsersPosition():
            return _step(_path(position.parent), "users")
        case ForEachPosition():
            return _step(_path(position.parent), "each", position.loop)
        case _:
            assert_never(position)


def register_paths(matcher: Function) -> list[str]:
    paths = ["root", *["value"] * (len(matcher.registers) - 1)]
    for opcode, args, results, data, _, _ in matcher.code:
        if opcode in _BY_OPCODE:
            paths[results[0]] = _step(paths[args[0]], _BY_OPCODE[opcode], data)
    return paths


def instruction_key(test: Instruction, paths: list[str]) -> str:
    question = test.opcode.removeprefix("check_").removeprefix("switch_").replace("types", "type")
    if test.opcode == "apply_constraint":
        question = test.data.name
    elif test.opcode.startswith("check_") and question.endswith("count") and test.data.at_least:
        question += "_at_least"
    return _key([paths[register] for register in test.args], question)


def answers(test: Instruction) -> Iterator[tuple[str, int]]:
    """Each answer that a test looks for, and where it then goes."""
    if test.opcode.startswith("switch_"):
        yield from zip(map(answer_text, test.data), test.targets[1:], strict=True)
    elif test.opcode.startswith("check_"):
        is_count = test.opcode.endswith("_count")
        yield answer_text(test.data.number if is_count else test.data), test.targets[0]
    else:
        yield answer_text(True), test.targets[0]
