"""The benchmarks behind docs/performance.md. Usage: python -m tests.benchmarks [PART...]

Needs MLIR 22, GNU time, and the `bench` extra. Prints each part as a Markdown table.
"""

import argparse
import itertools
import lzma
import re
import shutil
import sys
import tempfile
from pathlib import Path

import pdl
from tests.benchmarks import workload
from tests.benchmarks.measure import PDL, Job, cost, median_costs
from tests.benchmarks.real_job import RealJob, one_transformer, varied_transformers
from tests.support import MODELS, ROOT, run

MODEL_RULES = """
Pattern Rsqrt => replace op<stablehlo.rsqrt>(x: Value) -> (t: Type) with op<toy.rsqrt>(x) -> (t);
Pattern Fma {
  let product = op<stablehlo.multiply>(a: Value, b: Value);
  replace op<stablehlo.add>(product.0, c: Value) -> (t: Type) with op<toy.fma>(a, b, c) -> (t);
}
"""
UNWRAP = "Pattern Unwrap => replace op<toy.wrap>(x: Value) with x;"
LOWER = """
Pattern Lower => replace op<toy.old>(a: Value, b: Value) -> (t: Type) with op<toy.new>(b, a) -> (t);
"""
PEERS = {"iree": "IREE", "mlir": "MLIR"}


def table(*header):
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    return lambda *cells: print(f"| {' | '.join(cells)} |", flush=True)


def fresh(scratch):
    shutil.rmtree(scratch / "job", ignore_errors=True)
    (scratch / "job").mkdir()
    return scratch / "job"


def generated(scratch, rules, ops, cold=False):
    workload.write(fresh(scratch), rules, ops, seed=0)
    return Job(scratch / "job", cold)


def written(folder, rules, text):
    (folder / "rules.pdll").write_text(rules)
    (folder / "input.mlir").write_text(text)
    return Job(folder)


def unique_attributes(scratch):
    job, ids = generated(scratch, 200, 100_000), itertools.count()
    text = re.sub(r"\} : \(", lambda _: f", id = {next(ids)} : i64}} : (", job.input.read_text())
    job.input.write_text(text)
    return job


def transformer(folder, name="gpt200.generic.mlir.xz"):
    return written(folder, MODEL_RULES, lzma.decompress((MODELS / name).read_bytes()).decode())


def chains(scratch, count, length):
    """Functions that are one chain each, of which every other op is rewritten."""
    body, last = "", "%arg0"
    for n in range(length):
        name = ("wrap", "keep", "old", "keep")[n % 4]
        operands, types = (f"{last}, %arg0", "i32, i32") if name == "old" else (last, "i32")
        body += f'    %{n} = "toy.{name}"({operands}) : ({types}) -> i32\n'
        last = f"%{n}"
    body += f'    "func.return"({last}) : (i32) -> ()\n'
    text = "".join(
        f'  "func.func"() <{{function_type = (i32) -> i32, sym_name = "f{n}"}}> ({{\n'
        f"  ^bb0(%arg0: i32):\n{body}  }}) : () -> ()\n"
        for n in range(count)
    )
    module = f'"builtin.module"() ({{\n{text}}}) : () -> ()\n'
    return written(fresh(scratch), UNWRAP + LOWER, module)


def speed(scratch):
    def real(text):
        return RealJob(fresh(scratch), text)

    row = table("Job", "Peer", "pdl", "The peer", "Speed", "pdl's memory", "The peer's")
    for title, peer, repeats, make in [
        ("The real job: a transformer", "iree", 9, lambda: real(one_transformer())),
        ("The real job: 60 of varied sizes", "iree", 9, lambda: real(varied_transformers())),
        ("The transformer, generic form, 2 rules", "mlir", 9, lambda: transformer(fresh(scratch))),
        ("100,000 ops, 200 rules", "mlir", 9, lambda: generated(scratch, 200, 100_000)),
        ("1,000,000 ops, 200 rules", "mlir", 1, lambda: generated(scratch, 200, 1_000_000)),
        ("100,000 ops, a unique attribute on each", "mlir", 9, lambda: unique_attributes(scratch)),
        ("100,000 ops, every other one rewritten", "mlir", 9, lambda: chains(scratch, 200, 500)),
        ("20,000 functions of three ops", "mlir", 9, lambda: chains(scratch, 20_000, 2)),
        ("5,000 rules, not compiled", "mlir", 1, lambda: generated(scratch, 5000, 1000, True)),
        ("Start-up: 20 ops, 5 rules", "mlir", 15, lambda: generated(scratch, 5, 20)),
    ]:
        job = make()
        ours, theirs = median_costs(repeats, job.ours, getattr(job, peer))
        job.check_agreement(peer)
        seconds = f"{ours.seconds:.2f} s", f"{theirs.seconds:.2f} s"
        memory = f"{ours.megabytes:.0f} MB", f"{theirs.megabytes:.0f} MB"
        row(title, PEERS[peer], *seconds, f"{theirs.seconds / ours.seconds:.2f}x", *memory)


def comparison(title, repeats, first, second):
    one, other = median_costs(repeats, first, second)
    ratio = f"{other.seconds / one.seconds:.2f}"
    table("Comparison", "First", "Second", "Second / first")(
        title, f"{one.seconds:.2f} s", f"{other.seconds:.2f} s", ratio
    )


def beside_xdsl(scratch):
    job = generated(scratch, 200, 10_000)
    comparison("pdl and xDSL: 10,000 ops, 200 rules", 15, job.ours, job.xdsl)
    job.check_agreement("xdsl")


def forms(scratch):
    generic, custom = transformer(fresh(scratch)), transformer(scratch, "gpt200.mlir.xz")
    comparison("The transformer in generic and in custom form", 7, generic.ours, custom.ours)


def profiles(scratch):
    job = generated(scratch, 200, 100_000)
    saved, guided, output = (
        job.folder / name for name in ("profile", "guided.pdlc", "guided.mlir")
    )
    pdl.profile_rules(job.rules, job.input).save(saved)
    cost(PDL, "compile", job.rules, "--profile", saved, "-o", guided)
    with_profile = PDL, "rewrite", "-r", guided, job.input, "-o", output
    comparison("Without and with a profile: 100,000 ops", 7, job.ours, lambda: cost(*with_profile))
    assert output.read_text() == (job.folder / "ours.mlir").read_text()
    before, after = (pdl.profile_rules(rules, job.input).tests for rules in (job.rules, guided))
    print(f"| Their predicate tests | {before:,} | {after:,} | {after / before:.2f} |")


def uses(scratch, count):
    body = (
        f'%{n} = "toy.wrap"(%a) : (i1) -> i1\n"toy.use"(%{n}) : (i1) -> ()\n' for n in range(count)
    )
    return written(fresh(scratch), UNWRAP, '%a = "toy.a"() : () -> i1\n' + "".join(body))


def functions(scratch, count):
    body = '(%a: i1) -> i1 {\n  %0 = "toy.wrap"(%a) : (i1) -> i1\n  return %0 : i1\n}\n'
    return written(fresh(scratch), UNWRAP, "".join(f"func.func @f{n}{body}" for n in range(count)))


def scaling(scratch):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 3), layout="constrained")
    row = table("Ten times the", "From", "Time grows", "Memory grows")
    series = [
        ("ops", lambda n: generated(scratch, 200, n), (1000, 10_000, 100_000, 1_000_000)),
        ("rules", lambda n: generated(scratch, n, 1000, cold=True), (5, 50, 500, 5000)),
        ("uses of one value", lambda n: uses(scratch, n), (100, 1000, 10_000, 100_000)),
        ("functions", lambda n: functions(scratch, n), (50, 500, 5000, 50_000)),
    ]
    for axes, (title, make, sizes) in zip(figure.subplots(1, 4, sharey=True), series, strict=True):
        costs = []
        for size in sizes:
            job = make(size)
            costs.append(median_costs(3, job.ours, job.mlir))
            job.check_agreement("mlir")
        small, large = (ours for ours, _ in costs[-2:])
        growth = large.seconds / small.seconds, large.megabytes / small.megabytes
        row(title, f"{sizes[-2]:,}", *(f"{factor:.1f}x" for factor in growth))
        for side, label in enumerate(("pdl", "mlir-opt 22")):
            axes.loglog(sizes, [pair[side].seconds for pair in costs], "o-", label=label)
        axes.set_xlabel(title)
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("CPU seconds, whole process")
    figure.axes[0].legend()
    figure.savefig(ROOT / "docs" / "images" / "scaling.png", dpi=90)


def dedup(scratch):
    print(run(sys.executable, Path(__file__).with_name("dedup.py")).stdout)


PARTS = {
    "speed": speed,
    "xdsl": beside_xdsl,
    "forms": forms,
    "profiles": profiles,
    "scaling": scaling,
    "dedup": dedup,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    for part in parser.parse_args().parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder))
