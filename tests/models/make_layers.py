"""Export layers as libraries and people write them, into layers.json.xz. Needs Flax and Equinox.

A program is named LAYER.SPELLING.DTYPE. One named not-LAYER only resembles that layer.
layers-jax-0.12.json.xz is the same from JAX 0.12.
Usage: python tests/models/make_layers.py [OUTPUT]
"""

import json
import lzma
import math
import sys
from functools import partial
from pathlib import Path

import equinox as eqx
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

X, ROW, SQUARE, HEADS = (2, 8, 16), (16,), (8, 8), (2, 8, 3, 4)
CUBE = (4, 4, 4, 4)  # every axis fits in every place
QKV = [HEADS] * 3
CAUSAL = jnp.tri(8, dtype=bool)
ROOT_2_PI = math.sqrt(2 / math.pi)
MASK = jax.ShapeDtypeStruct((2, 1, 8, 8), bool)


def in_f32(function):
    return lambda x, *rest: function(x.astype("float32"), *rest).astype(x.dtype)


def softmax(x, axis=-1, total=jnp.sum, shift=None):
    e = jnp.exp(x - x.max(axis if shift is None else shift, keepdims=True))
    return e / total(e, axis, keepdims=True)


def by_reciprocal(x):
    e = jnp.exp(x - lax.stop_gradient(x.max(-1)[..., None]))
    return e * (1 / e.sum(-1)[..., None])


def gelu(x, cubic=0.044715, half=0.5):
    return half * x * (1 + jnp.tanh(0.7978845608 * (x + cubic * x**3)))


def mean(x, axis=-1):
    return x.mean(axis, keepdims=True)


def layer_norm(x, scale=None, bias=None, axis=-1, **variance):
    variance = {"axis": axis} | variance
    y = (x - mean(x, axis)) * lax.rsqrt(x.var(keepdims=True, **variance) + 1e-2)
    y = y if scale is None else y * scale
    return y if bias is None else y + bias


def centred_norm(x, scale, bias):
    centred = x - mean(x)
    return scale * centred / jnp.sqrt(mean(centred**2) + 1e-5) + bias


def rms_norm(x, count=16, axis=-1):
    return x * lax.rsqrt((x * x).sum(axis, keepdims=True) / count + 1e-2)


def attention(q, k, v, axis=-1, fill=-1e9, scores="bqhd,bkhd->bhqk", mix="bhqk,bkhd->bqhd"):
    logits = jnp.einsum(scores, q, k) * 0.5
    if fill is not None:
        logits = jnp.where(jnp.tri(logits.shape[-1], dtype=bool), logits, fill)
    return jnp.einsum(mix, jax.nn.softmax(logits, axis), v)


def by_matmul(q, k, v, mask=None):
    logits = q @ k.swapaxes(-1, -2) / math.sqrt(q.shape[-1])
    logits = logits if mask is None else jnp.where(mask, logits, -jnp.inf)
    return softmax(logits) @ v


def heads_first(q, k, v):
    q, k, v = (one.transpose(0, 2, 1, 3) for one in (q, k, v))
    return by_matmul(q, k, v, CAUSAL).transpose(0, 2, 1, 3)


def with_logits(change):
    """Attention whose scores and mask go through `change`."""

    def apply(q, k, v, mask):
        logits = change(jnp.einsum("bqhd,bkhd->bhqk", q, k), mask)
        return jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(logits), v)

    return apply, *QKV, MASK


def as_bias(mask, dtype, kept=0.0, hidden=-1e9):
    return jnp.where(mask, kept, hidden).astype(dtype)


def summed_in_f32(x):
    e = jnp.exp(x - x.max(-1, keepdims=True))
    return (e / e.astype("float32").sum(-1, keepdims=True)).astype(x.dtype)


def flax_norm(module, **options):
    def apply(x, *weights):
        params = dict(zip(["scale", "bias"], weights, strict=False))
        return module(dtype=x.dtype, **options).apply({"params": params}, x)

    return apply


def equinox_norm(module):
    def apply(x, *weights):
        norm = module(16, use_bias=len(weights) > 1)
        norm = eqx.tree_at(lambda n: (n.weight, n.bias)[: len(weights)], norm, weights)
        return jax.vmap(jax.vmap(norm))(x)

    return apply


def equinox_attention(q, k, v, mask=None):
    one_head = partial(eqx.nn._attention.dot_product_attention, mask=mask, inference=True)
    return jax.vmap(jax.vmap(one_head, in_axes=1, out_axes=1))(q, k, v)


SOFTMAX = {
    "jax": (jax.nn.softmax, X),
    "first-axis": (partial(jax.nn.softmax, axis=0), X),
    "vector": (jax.nn.softmax, ROW),
    "unit-axes": (partial(jax.nn.softmax, axis=2), (1, 3, 5, 1, 2)),
    "plain": (softmax, X),
    "square": (partial(softmax, axis=0), SQUARE),
    "in-f32": (in_f32(softmax), X),
    "unshifted": (lambda x: jnp.exp(x) / jnp.exp(x).sum(-1, keepdims=True), X),
    "global-shift": (lambda x: (e := jnp.exp(x - x.max())) / e.sum(0), X),
    "reciprocal": (by_reciprocal, X),
    "summed-in-f32": (summed_in_f32, X),
    "log-softmax": (lambda x: jnp.exp(jax.nn.log_softmax(x, 1)), X),
    "log-sum-exp": (lambda x: jnp.exp(x - jax.nn.logsumexp(x, -1, keepdims=True)), X),
    "vmap": (jax.vmap(jax.nn.softmax, in_axes=1, out_axes=1), (8, 16)),
}
NOT_SOFTMAX = {
    "maximum-for-sum": (partial(softmax, total=jnp.max), X),
    "mean-for-sum": (partial(softmax, total=jnp.mean), X),
    "crossed": (lambda x: (e := jnp.exp(x)) / e.sum(-1)[None, :], SQUARE),
    "two-axes": (partial(softmax, axis=(1, 2)), X),
    "sum-from-one": (lambda x: (e := jnp.exp(x)) / lax.reduce(e, 1.0, lax.add, [0]), X),
    "other-sum": (lambda x, y: jnp.exp(x) / jnp.exp(y).sum(-1, keepdims=True), X, X),
    "crossed-log-sum-exp": (lambda x: jnp.exp(x - jax.nn.logsumexp(x, 1)), SQUARE),
    "whole-sum": (lambda x: (e := jnp.exp(x)) / e.sum(0).astype(int).astype(x.dtype), X),
}
GELU = {
    "jax": (jax.nn.gelu, X),
    "scalar": (jax.nn.gelu, ()),
    "exact": (partial(jax.nn.gelu, approximate=False), X),
    "plain": (gelu, X),
    "in-f32": (in_f32(gelu), X),
    "products": (lambda x: x * (1 + jnp.tanh((x + 0.044715 * x * x * x) * ROOT_2_PI)) / 2, X),
    "factored": (lambda x: 0.5 * x * (1 + jnp.tanh(x * ROOT_2_PI * (1 + 0.044715 * x * x))), X),
    "power": (
        lambda x: 0.5 * x * (1 + jnp.tanh(jnp.sqrt(2 / jnp.pi) * (x + 0.044715 * x**3.0))),
        X,
    ),
    "numpy-number": (
        lambda x: 0.5 * x * (1 + jnp.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
        X,
    ),
    "expanded": (lambda x: 0.5 * x * (1 + jnp.tanh(ROOT_2_PI * x + 0.0356774 * x**3)), X),
    "erf": (lambda x: x * 0.5 * (1 + lax.erf(x / math.sqrt(2))), X),
    "erf-last-half": (lambda x: x * (lax.erf(x / jnp.sqrt(2.0)) + 1) / 2, X),
    "erf-product": (lambda x: x * (0.5 + 0.5 * lax.erf(x * 0.70710678)), X),
}
NOT_GELU = {
    "other-constant": (partial(gelu, cubic=0.05), X),
    "no-half": (partial(gelu, half=1.0), X),
    "square": (lambda x: 0.5 * x * (1 + jnp.tanh(ROOT_2_PI * (x + 0.044715 * x**2))), X),
    "other-gate": (lambda x, y: 0.5 * y * (1 + lax.erf(x / math.sqrt(2))), X, X),
    "unscaled-erf": (lambda x: 0.5 * x * (1 + lax.erf(x)), X),
    "erfc-unnegated": (lambda x: 0.5 * x * lax.erfc(x * math.sqrt(0.5)), X),
}
SILU = {
    "jax": (jax.nn.silu, X),
    "sigmoid": (lambda x: jax.nn.sigmoid(x) * x, ROW),
    "quotient": (lambda x: x / (1 + jnp.exp(-x)), X),
    "in-f32": (in_f32(jax.nn.silu), X),
    "sigmoid-in-f32": (lambda x: x * in_f32(jax.nn.sigmoid)(x), X),
    "minus-one": (lambda x: x / (1 + jnp.exp(-1 * x)), X),
}
NOT_SILU = {
    "two-inputs": (lambda x, y: x * jax.nn.sigmoid(y), X, X),
    "unnegated": (lambda x: x / (1 + jnp.exp(x)), X),
    "quick-gelu": (lambda x: x * jax.nn.sigmoid(1.702 * x), X),
    "two-plus": (lambda x: x / (2 + jnp.exp(-x)), X),
}
LAYER_NORM = {
    "flax": (flax_norm(nn.LayerNorm), X, ROW, ROW),
    "flax-two-pass": (flax_norm(nn.LayerNorm, use_fast_variance=False), X, ROW, ROW),
    "flax-no-bias": (flax_norm(nn.LayerNorm, use_bias=False), X, ROW),
    "flax-bare": (flax_norm(nn.LayerNorm, use_bias=False, use_scale=False), X),
    "flax-middle": (flax_norm(nn.LayerNorm, reduction_axes=1, feature_axes=1), X, (8,), (8,)),
    "flax-last-features": (flax_norm(nn.LayerNorm, reduction_axes=1), (4, 4, 4), (4,), (4,)),
    "scale-over-root": (lambda x, s: (x - mean(x)) * (s / x.std(-1, keepdims=True)), X, ROW),
    "equinox": (equinox_norm(eqx.nn.LayerNorm), X, ROW, ROW),
    "standardize": (jax.nn.standardize, X),
    "plain": (layer_norm, X, ROW, ROW),
    "vector": (layer_norm, ROW, ROW, ROW),
    "square": (partial(layer_norm, axis=0), SQUARE, (8, 1), (8, 1)),
    "centred": (centred_norm, X, ROW, ROW),
    "in-f32": (in_f32(centred_norm), X, ROW, ROW),
    "twice-centred": (lambda x: (x - mean(x)) / (mean((x - mean(x)) ** 2) + 1e-3) ** 0.5, X),
    "moments": (lambda x: (x - mean(x)) * (mean(x**2) - mean(x) ** 2 + 1e-2) ** -0.5, X),
    "deviation": (lambda x: (x - mean(x)) / x.std(-1, keepdims=True), X),
}
NOT_LAYER_NORM = {
    "other-axis": (lambda x: (x - mean(x)) * lax.rsqrt(x.var(0, keepdims=True) + 1e-5), SQUARE),
    "unbiased": (partial(layer_norm, ddof=1), X),
    "crossed": (lambda x: (x - x.mean(1)) * lax.rsqrt(x.var(1, keepdims=True) + 1e-5), SQUARE),
    "epsilon-outside": (lambda x: (x - mean(x)) / (x.std(-1, keepdims=True) + 1e-2), X),
    "uncentred-variance": (lambda x: (x - mean(x)) * lax.rsqrt(mean(x * x) + 1e-5), X),
    "other-input": (lambda x, y: (x - mean(x)) * lax.rsqrt(y.var(-1, keepdims=True) + 1e-5), X, X),
    "two-axes": (partial(layer_norm, axis=(1, 2)), X),
    "floor": (lambda x: (x - mean(x)) * lax.rsqrt(x.var(-1, keepdims=True).clip(1.0) + 1e-5), X),
}
RMS_NORM = {
    "flax": (flax_norm(nn.RMSNorm), X, ROW),
    "flax-bare": (flax_norm(nn.RMSNorm, use_scale=False), X),
    "flax-last-features": (flax_norm(nn.RMSNorm, reduction_axes=1), X, ROW),
    "scale-over-root": (lambda x, s: x * (s / jnp.sqrt(mean(abs(x) ** 2) + 1e-6)), X, ROW),
    "equinox": (equinox_norm(eqx.nn.RMSNorm), X, ROW),
    "plain": (lambda x, scale: in_f32(rms_norm)(x) * scale, X, ROW),
    "first-axis": (partial(rms_norm, count=2, axis=0), X),
    "quotient": (lambda x, scale: scale * x / jnp.sqrt(mean(jnp.square(x)) + 1e-6), X, ROW),
    "reciprocal": (lambda x: x * jnp.reciprocal(jnp.sqrt(1e-6 + mean(x**2))), X),
    "third": (lambda x: x * lax.rsqrt((x * x).sum(-1, keepdims=True) * (1 / 3) + 1e-2), (5, 3)),
    "long": (lambda x: x * lax.rsqrt(mean(x * x) + 1e-2), (2, 1001)),
}
NOT_RMS_NORM = {
    "wrong-count": (partial(rms_norm, count=15), X),
    "sum": (partial(rms_norm, count=1), X),
    "crossed": (lambda x: x * lax.rsqrt((x * x).mean(1) + 1e-5), SQUARE),
    "product": (lambda x, y: x * lax.rsqrt(mean(x * y) + 1e-5), X, X),
    "times-root": (lambda x: x * jnp.sqrt(mean(x * x) + 1e-5), X),
    "varying-epsilon": (lambda x, y: x * lax.rsqrt(mean(x * x) + y * y), X, ROW),
}
ATTENTION = {
    "flax": (nn.dot_product_attention, *QKV),
    "flax-mask": (lambda *a: nn.dot_product_attention(*a[:3], mask=a[3]), *QKV, MASK),
    "flax-cross": (nn.dot_product_attention, HEADS, (2, 5, 3, 4), (2, 5, 3, 6)),
    "flax-no-batch": (nn.dot_product_attention, *[HEADS[1:]] * 3),
    "jax": (jax.nn.dot_product_attention, *QKV),
    "jax-causal": (partial(jax.nn.dot_product_attention, is_causal=True), *QKV),
    "jax-mask": (lambda *a: jax.nn.dot_product_attention(*a[:3], mask=a[3]), *QKV, MASK),
    "equinox": (equinox_attention, *QKV),
    "equinox-mask": (partial(equinox_attention, mask=CAUSAL), *QKV),
    "plain": (attention, *QKV),
    "cube": (attention, *[CUBE] * 3),
    "one-batch": (attention, *[(1, 8, 1, 4)] * 3),
    "self": (lambda x: attention(x, x, x), HEADS),
    "keys-first": (
        partial(attention, axis=2, fill=None, scores="bqhd,bkhd->bhkq", mix="bhkq,bkhd->bqhd"),
        *[CUBE] * 3,
    ),
    "heads-first": (heads_first, *QKV),
    "matmul": (by_matmul, *[(2, 3, 8, 4)] * 3),
    "inverted-mask": with_logits(lambda s, mask: jnp.where(~mask, -jnp.inf, s / 2)),
    "scaled-after-mask": with_logits(lambda s, mask: jnp.where(mask, s, -jnp.inf) / 2),
    "scaled-twice": with_logits(lambda s, mask: jnp.where(mask, s / 2, -jnp.inf) / 0.75),
    "added-mask": with_logits(lambda s, mask: s / 2 + as_bias(mask, s.dtype)),
    "added-inverted-mask": with_logits(lambda s, mask: as_bias(~mask, s.dtype, -1e9, 0.0) + s),
    "one-head": (partial(by_matmul, mask=CAUSAL), *[(8, 4)] * 3),
}
NOT_ATTENTION = {
    "softmax-over-queries": (partial(attention, axis=2), *[CUBE] * 3),
    "softmax-over-heads": (partial(attention, axis=1), *[CUBE] * 3),
    "mixes-queries": (partial(attention, mix="bhkq,bkhd->bqhd"), *[CUBE] * 3),
    "swaps-heads": (partial(attention, mix="bhqk,bkgd->bqhd"), *[CUBE] * 3),
    "mild-mask": (partial(attention, fill=-3.0), *QKV),
    "mask-scaled-away": with_logits(lambda s, mask: jnp.where(mask, s, -1e4) / 1e4),
    "negated-mask": with_logits(lambda s, mask: jnp.where(mask, s, -1e9) * -1),
    "mild-bias": with_logits(lambda s, mask: s + as_bias(mask, s.dtype, hidden=-3.0)),
    "bias-hides-all": with_logits(lambda s, mask: s + as_bias(mask, s.dtype, kept=-1e8)),
    "bias": (lambda *a: nn.dot_product_attention(*a[:3], bias=a[3]), *QKV, (2, 3, 8, 8)),
}
LAYERS = {
    "softmax": (SOFTMAX, NOT_SOFTMAX),
    "gelu": (GELU, NOT_GELU),
    "silu": (SILU, NOT_SILU),
    "layer_norm": (LAYER_NORM, NOT_LAYER_NORM),
    "rms_norm": (RMS_NORM, NOT_RMS_NORM),
    "attention": (ATTENTION, NOT_ATTENTION),
}


def export(function, shapes, dtype):
    arguments = [one if one is MASK else jax.ShapeDtypeStruct(one, dtype) for one in shapes]
    platform = "cuda" if dtype == "float16" else "cpu"  # JAX has no f16 attention for CPUs
    return jax.jit(function).trace(*arguments).lower(lowering_platforms=(platform,)).as_text()


def programs():
    for layer, (spellings, look_alikes) in LAYERS.items():
        for name, (function, *shapes) in spellings.items():
            for dtype in ("float32", "bfloat16", "float16"):
                yield f"{layer}.{name}.{dtype}", export(function, shapes, dtype)
        for name, (function, *shapes) in look_alikes.items():
            yield f"not-{layer}.{name}.float32", export(function, shapes, "float32")


if __name__ == "__main__":
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("layers.json.xz")
    path.write_bytes(lzma.compress(json.dumps(dict(programs()), indent=0).encode()))
