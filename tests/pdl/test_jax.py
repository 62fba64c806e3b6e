"""JAX functions and exported programs, rewritten and run."""

import sys

import pytest

import pdl
from tests.support import ROOT, run

TANH_TO = "Pattern P => replace op<stablehlo.tanh>(x: Value) -> (t: Type) with op<{}>(x) -> (t);"


@pytest.fixture
def jax():
    import jax

    return jax


@pytest.fixture
def sine():
    return pdl.parse_rules(TANH_TO.format("stablehlo.sine"))


@pytest.fixture
def x(jax):
    return jax.numpy.arange(4.0)


def close(actual, expected):
    return actual.tolist() == pytest.approx(expected.tolist(), rel=1e-5, abs=1e-6)


@pytest.mark.jax
def test_pytrees_keywords_and_unused_arguments(jax, sine, x):
    def model(tree, unused, *, scale):
        return {"y": (jax.numpy.tanh(tree["x"]) * scale, None)}

    result = pdl.jax.rewritten(model, sine, dce=True)({"x": x}, x, scale=2.0)
    assert close(result["y"][0], 2 * jax.numpy.sin(x))
    assert result["y"][1] is None


@pytest.mark.jax
def test_each_shape_is_rewritten_once(jax, sine, x):
    steps = []
    changed = pdl.jax.rewritten(jax.numpy.tanh, sine, trace=steps.append)
    for argument in (x, x + 1, x[:2], x):
        assert close(changed(argument), jax.numpy.sin(argument))
    assert close(jax.jit(lambda x: changed(x) + 1)(x), jax.numpy.sin(x) + 1)
    assert len(steps) == 2


@pytest.mark.jax
def test_a_python_number_stays_weakly_typed(jax, sine, x):
    changed = pdl.jax.rewritten(lambda x, scale: jax.numpy.tanh(x) * scale, sine)
    assert changed(x.astype("bfloat16"), 2.0).dtype == "bfloat16"


@pytest.mark.jax
def test_weights_loops_and_random_keys_keep_their_results(jax, x):
    weights = jax.numpy.arange(4096.0).reshape(4, 1024) / 4096

    def model(x, key):
        noisy = x + jax.random.normal(key, x.shape) * 1.0
        return jax.lax.fori_loop(0, 3, lambda _, y: jax.nn.relu(y.T.T), noisy @ weights)

    changed = pdl.jax.rewritten(model, "stablehlo", dce=True, cse=True, dedup=True)
    assert close(changed(x, jax.random.key(0)), model(x, jax.random.key(0)))


@pytest.mark.jax
def test_an_exported_program_keeps_its_symbolic_shapes_and_version(jax, sine, x):
    any_length = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), "float32")
    before = jax.export.export(jax.jit(lambda x: jax.numpy.tanh(x) / x.shape[0]))(any_length)
    after = pdl.jax.rewrite_exported(before, sine, dce=True, cse=True)
    assert close(after.call(x), jax.numpy.sin(x) / 4)
    assert close(after.call(x[:3]), jax.numpy.sin(x[:3]) / 3)
    old, new = (one.mlir_module_serialized.split(b"\0")[0] for one in (before, after))
    assert old == new
    assert not after.has_vjp()


@pytest.mark.jax
def test_a_sharded_program(jax, sine, x):
    mesh = jax.sharding.Mesh(jax.devices()[:1], "rows")
    rows = jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("rows"))
    model = jax.jit(lambda x: jax.lax.with_sharding_constraint(jax.numpy.tanh(x), rows))
    after = pdl.jax.rewrite_exported(jax.export.export(model)(x), sine, dce=True)
    assert "sdy.sharding_constraint" in after.mlir_module()
    assert close(after.call(x), jax.numpy.sin(x))


@pytest.mark.jax
def test_the_old_gradient_is_refused(jax, sine):
    with pytest.raises(pdl.PdlError, match=r"gradient of 'tanh' would come from .*gradients=True"):
        jax.grad(pdl.jax.rewritten(jax.numpy.tanh, sine))(1.0)


@pytest.mark.jax
def test_the_gradients_program_is_rewritten_on_request(jax, sine):
    gradient = jax.grad(pdl.jax.rewritten(jax.numpy.tanh, sine, gradients=True))
    assert close(gradient(1.0), 1 - jax.numpy.sin(1.0) ** 2)  # JAX wrote 1 - tanh(x)^2


@pytest.mark.jax
def test_an_op_that_jax_does_not_know_is_refused(jax, x):
    changed = pdl.jax.rewritten(jax.numpy.tanh, pdl.parse_rules(TANH_TO.format("toy.tanh")))
    with pytest.raises(pdl.PdlError, match=r"(?s)JAX refuses <tanh> as the rules left it.*toy"):
        changed(x)


@pytest.mark.jax
def test_wrong_arguments_are_refused_at_once(jax):
    with pytest.raises(TypeError, match="unexpected keyword argument 'dec'"):
        pdl.jax.rewritten(jax.numpy.tanh, dec=True)
    with pytest.raises(TypeError, match=r"not function; for a function, call pdl\.jax\.rewritten"):
        pdl.jax.rewrite_exported(lambda x: x)


@pytest.mark.jax
def test_rewrite_says_what_to_call_for_jax_objects(jax, x):
    jitted = jax.jit(jax.numpy.tanh)
    for given, advice in (
        (jitted, r"pdl\.jax\.rewritten"),
        (jitted.lower(x), r"as_text\(\)"),
        (jax.export.export(jitted)(x), r"pdl\.jax\.rewrite_exported"),
    ):
        with pytest.raises(TypeError, match=advice):
            pdl.rewrite(given)


@pytest.mark.parametrize(
    ("given", "advice"),
    [(ROOT / "x.mlir", "pdl.rewrite_file"), (b"module {}", "decode"), (7, r"str\(module\)")],
)
def test_rewrite_says_what_to_call_for_other_objects(given, advice):
    with pytest.raises(TypeError, match=f"takes MLIR text, not {type(given).__name__}; .*{advice}"):
        pdl.rewrite(given)


def test_without_jax_the_error_says_what_to_install():
    code = "import sys; sys.modules['jax'] = None; import pdl; pdl.rewrite(''); import pdl.jax"
    result = run(sys.executable, "-c", code, PYTHONPATH=str(ROOT))
    assert result.stderr.endswith("pdl.jax needs JAX: pip install jax\n")
