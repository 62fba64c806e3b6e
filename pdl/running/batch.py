"""Rewriting several inputs, in this process or in workers, and files that hold several."""

import gc
import os
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from interp.support.diagnostics import Diagnostic, PdlError, Source
from interp.support.files import Content
from interp.support.limits import own_process
from interp.support.signals import end_at_once, ending_cleanly
from interp.text.document import Binary
from pdl.loading.ruleset import RuleSet
from pdl.running.job import Job, Options, Result

if TYPE_CHECKING:
    from interp.driver.trace import TraceStep


class Plan(NamedTuple):
    """What to do with each input. `binary` asks for binary input to come back as binary,
    and `reprint` for a print of the input as well.
    """

    rules: RuleSet
    options: Options
    split: bool = False
    binary: bool = False
    reprint: bool = False


class Outcome(NamedTuple):
    """The new content of one input, or else its `faults`."""

    content: Content
    results: list[Result]
    faults: list[Diagnostic]
    through_tool: bool = False  # so that it has lost its comments and names
    reprinted: str = ""  # the input, printed as `content` was


_last_job: list[Job] = []  # freeing a module takes time, so the last one is left to the exit
_worker_plan: list[Plan] = []


def run_all(plan: Plan, inputs: Sequence[Source | Binary], jobs: int) -> Iterator[Outcome]:
    """The outcome of each input, in order, whatever the number of `jobs`."""
    if jobs == 1 or len(inputs) < 2:
        yield from (run_one(plan, given) for given in inputs)
        return
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
    from multiprocessing import active_children

    others = active_children()
    trace = plan.options.get("trace")
    sent = plan._replace(options=plan.options | {"trace": None})
    pool = ProcessPoolExecutor(min(jobs, len(inputs)), initializer=_start_worker, initargs=(sent,))
    try:
        for outcome, steps in pool.map(_work, inputs, [trace is not None] * len(inputs)):
            for step in steps:
                assert trace is not None
                trace(step)
            yield outcome
    except BrokenExecutor:
        raise PdlError(Diagnostic("a worker process died, perhaps for lack of memory")) from None
    except (KeyboardInterrupt, GeneratorExit):
        for worker in active_children():  # the signal may have reached only this process
            if worker not in others:
                worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(plan: Plan) -> None:
    import signal
    from threading import Thread

    # On Ctrl-C the parent sends SIGTERM, so that we end our outside tool too.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_at_once()
    Thread(target=_end_with_parent, daemon=True).start()
    own_process()
    _worker_plan[:] = [plan]


def _end_with_parent() -> None:
    """If the parent is killed, a worker would wait for ever, and hold the caller's pipes open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(given: Source | Binary, tracing: bool) -> "tuple[Outcome, list[TraceStep]]":
    steps: list[TraceStep] = []
    plan = _worker_plan[0]
    options = plan.options | {"trace": steps.append if tracing else None}
    with ending_cleanly():  # an outside tool may be running
        return run_one(plan._replace(options=options), given), steps


def run_one(plan: Plan, given: Source | Binary) -> Outcome:
    options = plan.options
    if plan.binary and isinstance(given, Binary):
        options = options | {"emit_bytecode": True}
    pieces: list[str] = []
    reprinted: list[str] = []
    outcome = Outcome("", [], [])
    for part, marker in parts_of(given, plan.split):
        _release_last_job()
        try:
            job = Job(part, plan.rules, options)
            _last_job.append(job)
            before = str(job.print(changed=True)) if plan.reprint else ""
            result, text = job.lazy_result()
        except PdlError as problem:
            outcome.faults.extend(problem.diagnostics)
            continue
        outcome.results.append(result)
        if job.document.tool is not None:
            outcome = outcome._replace(through_tool=True)
        if plan.reprint and not result.changed:
            text = before
        if part is given:
            return outcome._replace(content=result.bytecode or text, reprinted=before)
        pieces += str(text), marker
        reprinted += before, marker
    return outcome._replace(content="".join(pieces), reprinted="".join(reprinted))


def _release_last_job() -> None:
    if _last_job:
        _last_job.pop().document.module.dismantle()
        if not gc.isenabled():
            gc.collect(0)  # its machines are cycles too; this scans only objects new since the last


def parts_of(source: Source | Binary, split: bool) -> Iterator[tuple[Source | Binary, str]]:
    """The whole input, or the text between `// -----` lines, each with the line that follows it."""
    if not split or isinstance(source, Binary):
        yield source, ""
        return
    pieces = re.split(r"(?m)(^\ufeff?[ \t]*// -----[ \t]*(?:\r?\n|\r?\Z))", source.text)
    line = 1
    for text, marker in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        yield Source(source.name, text, line), marker
        line += text.count("\n") + 1


def is_unchanged(given: Source | Binary, content: Content) -> bool:
    return str(content) == given.text if isinstance(given, Source) else content == given.data


def joined(contents: Sequence[Content]) -> Content:
    """Several outputs as one text, which `--split-input-file` can take apart again."""
    if len(contents) == 1:
        return contents[0]
    first, *others = map(str, contents)
    # A byte order mark belongs only at the start of a file.
    texts = [first, *[text.removeprefix("\ufeff") for text in others]]
    ended = [text if text.endswith("\n") else text + "\n" for text in texts[:-1]]
    return "// -----\n".join([*ended, texts[-1]])
