"""JAX programs of many kinds. Prints, as JSON, the text of each with and without locations.

It needs a process of its own, as the number of devices is fixed when JAX starts.
"""

import json

import jax
import jax.numpy as jnp
from jax import export, lax
from jax.experimental import io_callback
from jax.scipy import linalg, special
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as Spec

jax.config.update("jax_num_cpu_devices", 4)
MESH = jax.make_mesh((2, 2), ("a", "b"), (AxisType.Auto,) * 2)
EXPLICIT = jax.make_mesh((2, 2), ("a", "b"), (AxisType.Explicit,) * 2)
X = jax.ShapeDtypeStruct((4, 4), jnp.float32)


def random_numbers(x):
    key, fast = jax.random.key(0), jax.random.key(1, impl="rbg")
    draws = jax.random.normal(key, x.shape), jax.random.uniform(fast, x.shape)
    return draws, jax.random.permutation(key, 5), lax.rng_uniform(0.0, 1.0, (2,))


def fourier(x):
    return jnp.fft.irfft2(jnp.fft.rfft2(x)), jnp.abs(jnp.fft.ifft(jnp.fft.fft(x).conj()))


def sorting(x):
    return jnp.argsort(x), lax.top_k(x, 2), jnp.argmax(x, 0), lax.approx_max_k(x, 2)


def indexing(x):
    rows = jnp.array([0, 2])
    batched = jax.vmap(lambda row, at: row.at[at].max(row[at]))(x, jnp.arange(4))
    window = lax.dynamic_update_slice(x, lax.dynamic_slice(x, rows, (2, 2)), rows)
    padded = lax.pad(x[::2, ::-1], 0.0, [(1, -1, 2), (0, 0, 0)])
    return x[rows], x.at[rows].add(1), batched, window, padded, jnp.tile(x, (2, 1))


def control_flow(x):
    x = lax.while_loop(lambda y: y.sum() < 9, lambda y: lax.fori_loop(0, 3, jnp.add, y), x)
    x = lax.switch(x[0, 0].astype(int), [jnp.sin, jnp.cos, jnp.tan], x)
    total, rows = lax.scan(lambda carry, row: (carry + row, carry), x[0], x)
    return lax.cond(total[0] > 0, jnp.exp, jnp.negative, lax.optimization_barrier(rows))


def linear_algebra(x):
    dots = jnp.dot(x, x, precision="highest"), jnp.dot(x, x, precision="BF16_BF16_F32")
    factors = jnp.linalg.cholesky(x), jnp.linalg.qr(x), jnp.linalg.eigh(x), jnp.linalg.svd(x)
    ragged = lax.ragged_dot(x, jnp.stack([x, x]), jnp.array([1, 3]))
    return dots, factors, ragged, linalg.solve_triangular(x, x), jnp.linalg.inv(x)


def convolution(x):
    def loss(image):
        image = lax.conv_general_dilated(image, image, (1, 2), "SAME", rhs_dilation=(2, 1))
        return lax.reduce_window(image, -jnp.inf, lax.max, (1, 1, 2, 2), (1,) * 4, "SAME").sum()

    return jax.grad(loss)(x[None, None]), jnp.cumsum(x, 1), jnp.convolve(x[0], x[1])


def numerics(x):
    bits = lax.bitcast_convert_type(x, jnp.uint32)
    narrow = [x.astype(type_) + 1 for type_ in (jnp.bfloat16, jnp.float8_e4m3fn, jnp.int4)]
    functions = special.erfinv(x), special.zeta(x, x), jnp.nextafter(x, 1), jnp.arcsinh(x) ** 2
    exact = lax.exp(x, accuracy=lax.Tolerance(atol=0.001, ulps=1)), lax.reduce_precision(x, 5, 10)
    functions += jnp.exp2(x), jnp.log2(x)
    return narrow, functions, exact, lax.clz(bits) >> 1, lax.clamp(0.0, x, 1.0), jnp.isinf(x)


def effects(x):
    jax.debug.print("{}", x, ordered=True)
    twice = lax.composite(lambda y, factor: y * factor, name="my.twice")(x, factor=2)
    return io_callback(abs, X, twice), jax.pure_callback(abs, X, x)


def collectives(x):
    def part(y):
        y = lax.ppermute(y, "a", [(0, 1), (1, 0)]) + lax.axis_index("a")
        y = lax.psum_scatter(lax.all_gather(y, "a", tiled=True), "a", tiled=True)
        return lax.pmax(lax.all_to_all(y, "a", 0, 0, tiled=True), "b") + lax.psum(y, "b")

    return jax.shard_map(part, mesh=MESH, in_specs=Spec("a", "b"), out_specs=Spec("a"))(x)


def sharding(x):
    spec = Spec(("a", "b"), Spec.UNCONSTRAINED)
    return lax.with_sharding_constraint(x, NamedSharding(MESH, spec)) * 2


def explicit_sharding(x):
    x = jax.sharding.reshard(x, Spec(None, "a"))
    partial = jnp.einsum("ij,kj->ik", x, x, out_sharding=Spec(unreduced={"a"}))
    return jax.sharding.reshard(partial, Spec("b"))


def lowerings():
    for program in (
        random_numbers, fourier, sorting, indexing, control_flow, linear_algebra, convolution,
        numerics, effects, collectives,
    ):  # fmt: skip
        yield program.__name__, jax.jit(program).lower(X)
    placed = NamedSharding(MESH, Spec("a"))
    yield "sharding", jax.jit(sharding, in_shardings=placed, out_shardings=placed).lower(X)
    with jax.set_mesh(EXPLICIT):
        yield "explicit_sharding", jax.jit(explicit_sharding).lower(X)


def texts():
    found = {}
    for name, lowered in lowerings():
        found[name] = lowered.as_text()
        found[f"{name} with locations"] = lowered.as_text(debug_info=True)
    any_rows = jax.ShapeDtypeStruct(export.symbolic_shape("n, 4"), jnp.float32)
    polymorphic = jax.jit(lambda x: jnp.pad(x, 1)[1:].reshape(-1) + jnp.arange(x.shape[0]).sum())
    found["dynamic_shapes"] = export.export(polymorphic)(any_rows).mlir_module()
    return found


if __name__ == "__main__":
    print(json.dumps(texts()))
