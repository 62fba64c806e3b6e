"""Applying rules to JAX functions and exported programs. Only this module needs JAX.

JAX makes a gradient from the Python function, never from its StableHLO. So the gradient of a
rewritten function is refused, unless the caller asks for the same rules on the gradient's program.
"""

from __future__ import annotations

import dataclasses
import functools
import re
import warnings
from collections.abc import Callable
from typing import Any, NoReturn, Unpack

from interp.support.diagnostics import error
from interp.text.artifacts import artifact_version
from pdl.api import rewrite
from pdl.loading.ruleset import RuleSet
from pdl.running.job import Options, Rules, as_rule_set, check_options, with_phases_loaded

try:
    import jax
    from jax.export import Exported
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import stablehlo
except ModuleNotFoundError as problem:
    raise ModuleNotFoundError("pdl.jax needs JAX: pip install jax", name=problem.name) from problem

__all__ = ["rewrite_exported", "rewritten"]


def rewritten(
    function: Callable[..., Any],
    rules: Rules = (),
    *,
    gradients: bool = False,
    **options: Unpack[Options],
) -> Callable[..., Any]:
    """A jitted function that runs the program of `function` as the rules and options leave it.

    It is rewritten and compiled once for each shape and type of its arguments. `gradients` is as
    for `rewrite_exported`.
    """
    rule_set = as_rule_set(rules)
    options = _checked(rule_set, options)
    jitted = function if isinstance(function, jax.stages.Wrapped) else jax.jit(function)

    @functools.wraps(function, updated=())
    def call(*args: object, **kwargs: object) -> object:
        before = jax.export.export(jitted)(*args, **kwargs)
        after = rewrite_exported(before, rule_set, gradients=gradients, **options)
        if not gradients:
            after = dataclasses.replace(after, _get_vjp=_refuse_gradient)
        return after.call(*args, **kwargs)

    jitted_call: Callable[..., Any] = jax.jit(call)
    return jitted_call


def rewrite_exported(
    exported: Exported, rules: Rules = (), *, gradients: bool = False, **options: Unpack[Options]
) -> Exported:
    """The same `Exported` with its program rewritten, at the StableHLO version that it had.

    The result has no gradient. With `gradients=True` it has the old function's, with the same rules
    applied to that program too. That is right only if the rules keep what a program computes.
    """
    if not isinstance(exported, Exported):
        raise TypeError(
            f"expected a jax.export.Exported, not {type(exported).__name__}; "
            "for a function, call pdl.jax.rewritten"
        )
    rule_set = as_rule_set(rules)
    options = _checked(rule_set, options)

    def rewritten_gradient(_: Exported) -> Exported:
        return rewrite_exported(exported.vjp(), rule_set, gradients=True, **options)

    return dataclasses.replace(
        exported,
        mlir_module_serialized=_rewrite_artifact(exported, rule_set, options),
        _get_vjp=rewritten_gradient if gradients and exported.has_vjp() else None,
    )


def _checked(rules: RuleSet, options: Options) -> Options:
    if "emit_bytecode" in options:
        raise TypeError("unexpected keyword argument 'emit_bytecode'")
    options = with_phases_loaded(options)
    check_options(rules, options)
    return options


def _refuse_gradient(exported: Exported) -> NoReturn:
    raise error(
        f"the gradient of '{exported.fun_name}' would come from the function as it was before the "
        "rules. Take the gradient first, as in rewritten(jax.grad(f), rules); or if the rules keep "
        "results, pass gradients=True, which applies them to the gradient's program too"
    )


def _rewrite_artifact(exported: Exported, rules: RuleSet, options: Options) -> bytes:
    artifact = bytes(exported.mlir_module_serialized)
    name = f"<{exported.fun_name}>"
    version = artifact_version(artifact)
    if version is None:
        raise error(f"{name} does not hold a StableHLO portable artifact")

    with make_ir_context() as context:
        before = stablehlo.deserialize_portable_artifact(context, artifact)
        text = before.operation.get_asm(enable_debug_info=True)
        result = rewrite(text, rules, name=name, **options)
        for note in result.notes:
            warnings.warn(str(note), stacklevel=3)
        if not result.changed:
            return artifact
        try:
            after = ir.Module.parse(result.text)
        except ir.MLIRError as problem:
            reason = _with_line(str(problem), result.text)
            raise error(f"JAX refuses {name} as the rules left it: {reason}") from None
        if _main_type(after) != _main_type(before):
            raise error(f"the rules changed the type of @main in {name}, so JAX cannot call it")
        try:
            return bytes(stablehlo.serialize_portable_artifact(after, version, True))
        except ValueError:
            raise error(f"the rules left an op in {name} that StableHLO {version} lacks") from None


def _with_line(message: str, text: str) -> str:
    """MLIR's message, and the line of `text` that it points at, which the caller has not seen."""
    place = re.search(r'"-":(\d+):', message)
    if place is None:
        return message
    line = text.split("\n")[int(place[1]) - 1]
    return f"{message}\n{line[:200]}"


def _main_type(module: ir.Module) -> str | None:
    symbols = ir.SymbolTable(module.operation)
    return str(symbols["main"].type) if "main" in symbols else None
