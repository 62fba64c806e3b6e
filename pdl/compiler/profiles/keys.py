"""Names for predicates that hold across compilations, such as `root.operand[0].op: name`.

A profile is measured on bytecode and applied to predicates, so both get the same names here. A
name says what is asked of the IR, and nothing of the rules, which is why a profile outlives them.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from interp.bytecode.program import Function, Instruction
from interp.ir.types import spell_types
from interp.support.diagnostics import shorten
from pdl.compiler.predicates import Kind, Position, Predicate, Question

_LONGEST = 400

# Each step of a path: its spelling, its kind of position, and the instructions that take it.
_STEPS = (
    ("op", Kind.OPERATION, ("get_defining_op",)),
    ("operand", Kind.OPERAND, ("get_operand",)),
    ("operands", Kind.OPERAND_GROUP, ("get_operands",)),
    ("result", Kind.RESULT, ("get_result",)),
    ("results", Kind.RESULT_GROUP, ("get_results",)),
    ("attribute", Kind.ATTRIBUTE, ("get_attribute",)),
    ("type", Kind.TYPE, ("get_attribute_type", "get_value_type")),
    ("users", Kind.USERS, ("get_users",)),
    ("each", Kind.FOR_EACH, ("foreach",)),
)
_BY_KIND = {kind: word for word, kind, _ in _STEPS}
_BY_OPCODE = {opcode: word for word, _, opcodes in _STEPS for opcode in opcodes}

_QUESTIONS = {
    Question.IS_NOT_NULL: "is_not_null",
    Question.OPERATION_NAME: "operation_name",
    Question.TYPE: "type",
    Question.ATTRIBUTE: "attribute",
    Question.OPERAND_COUNT_AT_LEAST: "operand_count_at_least",
    Question.OPERAND_COUNT: "operand_count",
    Question.RESULT_COUNT_AT_LEAST: "result_count_at_least",
    Question.RESULT_COUNT: "result_count",
    Question.EQUAL_TO: "are_equal",
    Question.CONSTRAINT: "constraint",
}


def _step(parent: str, word: str, detail: Any) -> str:
    index = detail[0] if isinstance(detail, tuple) else detail  # a group's shape is left out
    return shorten(f"{parent}.{word}" + ("" if index is None else f"[{index}]"), _LONGEST)


def _key(paths: list[str], question: str) -> str:
    return f"{', '.join(sorted(paths) if question == 'are_equal' else paths)}: {question}"


def answer_text(answer: object) -> str:
    return shorten(spell_types(answer) if isinstance(answer, tuple) else str(answer), _LONGEST)


def predicate_key(predicate: Predicate) -> str:
    positions = predicate.args if predicate.constraint else predicate.reads
    return _key([_path(position) for position in positions], _QUESTIONS[predicate.question])


def _path(position: Position) -> str:
    if position.kind not in _BY_KIND:
        return "value"
    if position.parent is None:
        return "root"
    return _step(_path(position.parent), _BY_KIND[position.kind], position.detail)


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
