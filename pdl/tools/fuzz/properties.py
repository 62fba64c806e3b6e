"""What must hold of the compiler. Each check takes a case, and raises if it does not hold."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from attrs import evolve

from interp.bytecode import pdlc
from interp.bytecode.program import Program
from interp.driver.greedy import Driver
from interp.driver.sealed import sealed_ops
from interp.ir.core import Module, Op
from interp.natives.binding import Natives
from interp.passes.equality import outline
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import PdlError, Source, file_error
from interp.tables.registry import Dialects
from interp.text.printer import STYLES, print_module
from interp.text.reader import read_module
from interp.vm.machine import Machine
from pdl.compiler.blocks import Origins
from pdl.compiler.extract import extract
from pdl.compiler.order import order, rank
from pdl.compiler.pipeline import compile_rules
from pdl.compiler.rewriters import lower_rewrite
from pdl.frontends import decode
from pdl.loading.contents import Contents
from pdl.loading.read import compile_read, read_rules
from pdl.loading.ruleset import RuleSet, contents_of, load_rules
from pdl.rules import reference
from pdl.rules.model import CallNode, RuleFile
from pdl.rules.roots import traversal
from pdl.running.job import Job, Options
from pdl.tools.fuzz.generate.dice import Dice
from pdl.tools.fuzz.processes import Processes

_NEVER_HOT = 1 << 30
_CLEANUPS: tuple[Options, ...] = (
    {"dce": True},
    {"cse": True},
    {"dedup": True},
    {"inline": True},
    {"dce": True, "cse": True, "dedup": True},
    {"inline": True, "dce": True, "cse": True, "dedup": True},
)


class Case(NamedTuple):
    """IR and rules. The suffix of `name` says what kind of file `rules` is."""

    ir: str = ""
    rules: bytes = b""
    name: str = "rules.pdll"

    def source(self) -> Source | Program:
        return decode(self.name, self.rules)

    def rule_file(self) -> RuleFile:
        (read,) = read_rules([self.source()])
        if isinstance(read, Program):
            raise file_error(self.name, "this property needs rules that are not compiled")
        return read

    def rule_set(self) -> RuleSet:
        return RuleSet(Contents(compile_read(read_rules([self.source()]))))

    def module(self) -> Module:
        return read_module(Source("input.mlir", self.ir))


class ViolationError(Exception):
    """A property does not hold. The arguments after the message are what should have been equal."""


def _require_equal(first: object, second: object, message: str) -> None:
    if first != second:
        raise ViolationError(message, str(first), str(second))


# Matching

_Matches = list[tuple[int, list[int]]]  # each as its rule, and the numbers of its ops


def _numbered(matches: Iterable[tuple[int, Iterable[Op]]], ops: list[Op]) -> _Matches:
    distinct = {(rule, tuple(sorted({ops.index(op) for op in held}))) for rule, held in matches}
    return [(rule, list(numbers)) for rule, numbers in sorted(distinct)]


def _constraints(rule_file: RuleFile) -> reference.Natives:
    natives, calls = Natives(), {}
    for node in [node for rule in rule_file.rules for node in rule.match]:
        if isinstance(node, CallNode):
            kinds = tuple([arg.kind or "" for arg in node.args])
            calls[node.name] = natives.bind(node.name, False, kinds, node.result_kinds)
    return calls


def _reference_matches(rule_file: RuleFile, ops: list[Op]) -> list[_Matches]:
    rules, calls = rule_file.rules, _constraints(rule_file)

    def at(op: Op) -> Iterable[tuple[int, Iterable[Op]]]:
        for match in reference.matches(rules, op, calls):
            yield rules.index(match.rule), match.ops

    return [_numbered(at(op), ops) for op in ops]


def _require_same_first_matches(rule_file: RuleFile, module: Module, machine: Machine) -> None:
    """A rule with one root gives its rewrite what the reference matcher's first match binds."""
    calls = _constraints(rule_file)
    found = {op: machine.matches(op) or [] for op in module.ops()}
    for index, rule in enumerate(rule_file.rules):
        if traversal(rule).climbs:
            continue
        _, inputs = lower_rewrite(rule, index, "", Dialects(rule_file.tables), Origins())
        for op, matches in found.items():
            if first := next((one for one in matches if one.rule == index), None):
                bindings = next(reference.matches([rule], op, calls)).bindings
                message = f"the first match of {rule.title} is not that of the reference matcher"
                _require_equal([bindings[node] for node in inputs], list(first.args), message)


def vm_matches_reference(case: Case, _: Processes) -> None:
    """The VM finds the reference matcher's matches, specialised or not."""
    rule_file, module = case.rule_file(), case.module()
    program, ops = compile_rules(rule_file), module.ops()
    expected = _reference_matches(rule_file, ops)
    layouts = tuple([(op.name, op.attributes.keys()) for op in ops])
    for title, variant, hot_after in (
        ("not specialised", program, None),
        ("specialised by signature", program, 0),
        ("specialised by layout", program._replace(hot_layouts=layouts), _NEVER_HOT),
        ("loaded from a file", pdlc.loads(pdlc.dumps(program), "rules.pdlc"), 1),
    ):
        machine = Machine(variant, Rewriter(module), Natives(), hot_after)
        found = [_numbered([(m.rule, m.ops) for m in machine.matches(op) or ()], ops) for op in ops]
        _require_equal(expected, found, f"the VM, {title}, disagrees with the reference matcher")
    _require_same_first_matches(rule_file, module, machine)


def order_is_total(case: Case, _: Processes) -> None:
    """Shuffling the collection that holds the predicates does not change their order."""
    ranked = rank(extract(case.rule_file().rules))
    shuffles = [ranked, ranked[::-1], *[Dice.seeded(seed).shuffled(ranked) for seed in range(3)]]
    orders = [[one.insertion for one in order(shuffle)] for shuffle in shuffles]
    for other in orders:
        _require_equal(orders[0], other, "the order of predicates depends on how they are stored")


def unrelated_rules_change_nothing(case: Case, _: Processes) -> None:
    """Taking a rule away changes the winner only at the ops where it was the winner."""
    rule_file, module = case.rule_file(), case.module()
    ops = module.ops()

    def winner(driver: Driver, op: Op) -> tuple[str, list[int]] | None:
        matches = driver.candidates(op)
        if not matches:
            return None
        return matches[0].rule.name, sorted(set(map(ops.index, matches[0].found.ops)))

    def winners(rules: RuleFile) -> list[tuple[str, list[int]] | None]:
        driver = Driver(module, [compile_rules(rules)], Natives())
        return [winner(driver, op) for op in ops]

    before = winners(rule_file)
    for title in dict.fromkeys([rule.title for rule in rule_file.rules]):
        others = tuple([rule for rule in rule_file.rules if rule.title != title])
        for old, new in zip(before, winners(evolve(rule_file, rules=others)), strict=True):
            if old is None or old[0] != title:
                _require_equal(old, new, f"without {title}, another match wins where it did not")


# Rewriting


def reaches_fixed_point(case: Case, _: Processes) -> None:
    """After rewriting, nothing matches, and each style of printing gives the IR that was made."""
    job = Job(Source("input.mlir", case.ir), case.rule_set(), {})
    try:
        job.result()
    except PdlError:
        return  # a rule is not valid for this IR
    _require_prints_back(job.document.module)
    ops = job.document.module.ops()
    sealed = sealed_ops(ops, [op for op in ops if op.regions], with_decompositions=False)
    matches = zip(ops, _reference_matches(case.rule_file(), ops), strict=True)
    left = [found for op, found in matches if found and op not in sealed]
    _require_equal([], left, "rules still match when the driver has stopped")


def _shape(module: Module) -> tuple[Hashable, ...]:
    return outline(module.root, lambda op: (op.name, op.attributes, op.signature.result_types))


def _require_prints_back(module: Module) -> None:
    for style in STYLES:
        text = print_module(module, style)
        try:
            again = read_module(Source("output.mlir", text), module.dialects)
        except PdlError as problem:
            message = f"what --print={style} gives cannot be read: {problem.diagnostics[0].message}"
            raise ViolationError(message, text) from None
        if _shape(again) != _shape(module):
            raise ViolationError(f"--print={style} changes the IR", text)


def _rewritten(text: str, rules: RuleSet, options: Options) -> str:
    return Job(Source("<input>", text), rules, options).result().text


def compile_and_apply(case: Case) -> tuple[bytes, str]:
    """The bytecode, and the output or the error."""
    rules = case.rule_set()
    try:
        output = _rewritten(case.ir, rules, Options(dce=True, cse=True, dedup=True))
    except PdlError as problem:
        output = problem.diagnostics[0].message
    return pdlc.dumps(contents_of(rules).programs[0]), output


def is_deterministic(case: Case, processes: Processes) -> None:
    """Processes with other hash seeds give the same bytes, from source or from a saved file."""
    bytecode, output = compile_and_apply(case)
    for given in (case, Case(case.ir, bytecode, "saved.pdlc")):
        for other_bytecode, other_output in processes.call(compile_and_apply, given):
            _require_equal(bytecode, other_bytecode, f"the bytecode of {given.name} varies")
            _require_equal(output, other_output, f"the output with {given.name} varies")


def cleanups_are_idempotent(case: Case, _: Processes) -> None:
    """The output of each clean-up, and of all together, is valid and leaves them nothing to do."""
    for options in _CLEANUPS:
        job = Job(Source("input.mlir", case.ir), case.rule_set(), options)
        once = job.result().text
        _require_prints_back(job.document.module)
        twice = _rewritten(once, load_rules(), options)
        _require_equal(once, twice, f"a second run of {' and '.join(options)} finds more to do")


def survives(case: Case, _: Processes) -> None:
    """Every input gives a located error, or a result that can be read again."""
    try:
        options = Options(opt_tool="none", max_rewrites=500, dce=True, cse=True, dedup=True)
        job = Job(Source("input.mlir", case.ir), case.rule_set(), options)
        job.result()
    except PdlError as problem:
        if not str(problem) or any(one.place is None for one in problem.diagnostics):
            raise ViolationError(f"this error has no place: {problem}") from None
    else:
        _require_prints_back(job.document.module)
