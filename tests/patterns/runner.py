"""Running two versions of many arith programs side by side, in one `mlir-runner` process.

Arguments of 8 bits take every value, and others their edge values.
"""

from pdl.running.execution.mlir_runner import EXACT_BF16
from tests.patterns.programs import bits, edges, is_float, width
from tests.support import mlir_include, run

_LOWERING = (
    "--arith-expand", "--convert-scf-to-cf", "--convert-vector-to-llvm", "--convert-math-to-llvm",
    "--convert-to-llvm", "--reconcile-unrealized-casts",
)  # fmt: skip
_ORDINARY = (0.5, 1.0, 1.75, 3.0)


def _table(element, exact):
    if element in ("i1", "i8"):
        return list(range(1 << width(element)))
    return [bits(number, element) for number in (edges(element) if exact else _ORDINARY)]


def _source(element, exact):
    """`@pick_T(i)` gives the i-th input of a type."""
    table, stored = _table(element, exact), f"i{max(width(element), 8)}"
    vector = f"vector<{len(table)}x{stored}>"
    if element == "i1":
        cast = "arith.trunci %bits : i8 to i1"
    else:
        name = "index_cast" if element == "index" else "bitcast"
        cast = f"arith.{name} %bits : {stored} to {element}"
    return f"""func.func @pick_{element}(%at: index) -> {element} {{
      %table = arith.constant dense<{table}> : {vector}
      %bits = vector.extract %table[%at] : {stored} from {vector}
      %value = {cast}
      return %value : {element}
    }}"""


def _difference(program, exact):
    """Lines that set `%differs` from `%a` and `%b`."""
    result, type_ = program.result, program.spelled(program.result)
    flags = program.spelled(result._replace(element="i1"))
    if not is_float(result.element):
        lines = [f"%each = arith.cmpi ne, %a, %b : {type_}"]
    elif exact:
        raw = program.spelled(result._replace(element=f"i{width(result.element)}"))
        lines = [
            f"%a_bits = arith.bitcast %a : {type_} to {raw}",
            f"%b_bits = arith.bitcast %b : {type_} to {raw}",
            f"%other_bits = arith.cmpi ne, %a_bits, %b_bits : {raw}",
            f"%a_number = arith.cmpf ord, %a, %a : {type_}",
            f"%b_number = arith.cmpf ord, %b, %b : {type_}",
            f"%number = arith.ori %a_number, %b_number : {flags}",
            f"%each = arith.andi %other_bits, %number : {flags}",
        ]
    else:
        lines = [
            f"%gap = arith.subf %a, %b : {type_}",
            f"%size = math.absf %gap : {type_}",
            f"%allowed = arith.constant 0.002 : {type_}",
            f"%each = arith.cmpf ugt, %size, %allowed : {type_}",
        ]
    if result.shape is None:
        return [*lines, "%differs = arith.ori %each, %each : i1"]
    return [*lines, f"%differs = vector.reduction <or>, %each : {flags} into i1"]


def _checker(number, program, after, exact):
    """`@check_N(i)` says whether the versions differ on the i-th combination of inputs."""
    lines, count = [], 1
    for name, type_ in program.arguments.items():
        size = len(_table(type_.element, exact))
        lines += [
            f"%{name}_step = arith.constant {count} : index",
            f"%{name}_size = arith.constant {size} : index",
            f"%{name}_high = arith.divui %at, %{name}_step : index",
            f"%{name}_at = arith.remui %{name}_high, %{name}_size : index",
            f"%{name} = call @pick_{type_.element}(%{name}_at) : (index) -> {type_.element}",
        ]
        count *= size
    names = ", ".join(f"%{name}" for name in program.arguments)
    types = ", ".join(map(program.spelled, program.arguments.values()))
    call = f"({names}) : ({types}) -> {program.spelled(program.result)}"
    lines += [f"%a = call @before_{number}{call}", f"%b = call @after_{number}{call}"]
    return count, [
        program.text.replace("@main", f"@before_{number}"),
        after.replace("@main", f"@after_{number}"),
        f"func.func @check_{number}(%at: index) -> i1 {{",
        *lines,
        *_difference(program, exact),
        "return %differs : i1 }",
    ]


_COUNTER = """func.func @count(%check: (index) -> i1, %end: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %total = scf.for %at = %zero to %end step %one iter_args(%sum = %zero) -> index {
    %differs = func.call_indirect %check(%at) : (index) -> i1
    %step = arith.select %differs, %one, %zero : index
    %next = arith.addi %sum, %step : index
    scf.yield %next : index
  }
  vector.print %total : index
  return
}"""


def count_differences(pairs, exact=True):
    """For each (program, rewritten text), on how many inputs the two disagree."""
    elements = sorted({it.element for program, _ in pairs for it in program.arguments.values()})
    lines, main = [_COUNTER, *[_source(element, exact) for element in elements]], []
    for number, (program, after) in enumerate(pairs):
        count, functions = _checker(number, program, after, exact)
        lines += functions
        main += [
            f"%check{number} = func.constant @check_{number} : (index) -> i1",
            f"%end{number} = arith.constant {count} : index",
            f"call @count(%check{number}, %end{number}) : ((index) -> i1, index) -> ()",
        ]
    return run_main("\n".join([*lines, "func.func @main() {", *main, "return }"]))


def run_main(text, *first_passes):
    """The integers that the function `@main` prints."""
    lowered = run("mlir-opt-22", *first_passes, *_LOWERING, stdin=text)
    assert lowered.returncode == 0, lowered.stderr[:2000]
    support = mlir_include().parent / "lib" / "libmlir_c_runner_utils.so"
    flags = ("--O0", EXACT_BF16, "--entry-point-result=void", f"--shared-libs={support}")
    ran = run("mlir-runner-22", *flags, stdin=lowered.stdout)
    assert ran.returncode == 0, ran.stderr[:2000]
    return list(map(int, ran.stdout.split()))
