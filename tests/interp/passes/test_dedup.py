import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp.passes.dedup import deduplicate as dedup
from interp.passes.partition import refine
from tests.interp.passes.cleaning import check, clean, read


def calling(name, *callees):
    calls = "".join(f"call @{callee}() : () -> () " for callee in callees)
    return f"func.func private @{name}() {{ {calls}return }}"


def test_the_first_stays_and_every_reference_follows():
    check(
        dedup,
        """
  func.func private @first(%x: i32) -> i32 {
    %y = arith.muli %x, %x : i32
    return %y : i32
  }
- func.func private @second(%p: i32) -> i32 {
-   %q = arith.muli %p, %p : i32 loc("elsewhere")
-   return %q : i32
- }
  func.func @main(%x: i32) -> i32 {
    // Squared.
-   %square = call @second(%x) : (i32) -> i32
+   %square = call @first(%x) : (i32) -> i32
-   "toy.table"() {entries = [{to = @second}]} : () -> ()
+   "toy.table"() {entries = [{to = @first}]} : () -> ()
    return %square : i32
  }
""",
    )


ORIGINAL = """func.func private @f(%a: i32, %b: i32) -> i32 {
  %0 = "toy.op"(%a, %b) {size = 1, to = @x} : (i32, i32) -> i32
  "toy.branch"()[^one, ^two] : () -> ()
^one:
  return %0 : i32
^two:
  %1 = "toy.op"() : () -> f32
  return %a : i32
}
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("(%a, %b)", "(%b, %a)"),
        ("size = 1", "size = 2"),
        ("@x", "@y"),
        ("[^one, ^two]", "[^two, ^one]"),
        ("f32", "f64"),
        ("private ", ""),
        ("i32 {\n", "i32 attributes {no_inline} {\n"),
        ("%b: i32", "%b: i32 {toy.tag}"),
    ],
)
def test_any_difference_keeps_functions_apart(old, new):
    twin = ORIGINAL.replace("@f", "@g")
    assert clean(dedup, ORIGINAL + twin)[1]["functions merged"] == 1
    assert clean(dedup, ORIGINAL + twin.replace(old, new))[1]["functions merged"] == 0


def test_declarations_and_functions_of_other_tables_stay():
    check(
        dedup,
        f"""
  func.func private @sin(f32) -> f32
  func.func private @cos(f32) -> f32
  {calling("f")}
  module @inner {{
    {calling("g")}
-   {calling("f")}
  }}
- "toy.op"() {{a = @f, b = @inner::@f}} : () -> ()
+ "toy.op"() {{a = @f, b = @inner::@g}} : () -> ()
""",
    )


def test_a_function_named_in_text_that_we_cannot_edit_stays():
    check(
        dedup,
        f"""
  {calling("a")}
  {calling("b")}
- {calling("c")}
  "toy.op"() {{to = #toy.ref<@b>}} : () -> ()
""",
    )


def test_recursive_twins_merge():
    check(
        dedup,
        f"""
  func.func private @log()
  {calling("even", "odd")}
  {calling("odd", "log", "even")}
- {calling("even2", "odd2")}
- {calling("odd2", "log", "even2")}
  {calling("self", "self", "self")}
- {calling("self2", "self2", "self2")}
  {calling("other", "other", "log")}
""",
    )


def executable(name, entry, dialect="flow", declared="sin"):
    return f""""{dialect}.executable"() <{{sym_name = "{name}"}}> ({{
      "{dialect}.executable.export"() <{{function_ref = @{entry}, sym_name = "{entry}"}}> : () -> ()
      builtin.module {{
        func.func private @{declared}()
        func.func @{entry}() {{ call @{declared}() : () -> () return }}
      }}
    }}) : () -> ()\n"""


def dispatch(name, target):
    return f'func.func private @{name}() {{ "toy.run"() {{to = {target}}} : () -> () return }}\n'


@pytest.mark.parametrize(
    ("other", "merged"),
    [
        ("[@a, {k = [@c]}]", 1),
        ("[@twin, {k = [@c]}]", 1),
        ("[@c, {k = [@a]}]", 0),
        ("[@a, {k = [@a]}]", 0),
        ("[@a, {j = [@c]}]", 0),
        ("[@a, {k = @c}]", 0),
        ("[@a, {k = [@c, 1]}]", 0),
        ("[@a, {k = [@missing]}]", 0),
    ],
)
def test_lists_are_equal_if_they_name_equal_functions_in_the_same_places(other, merged):
    callees = "\n".join([calling("a"), calling("twin"), calling("c", "a"), ""])
    text = callees + dispatch("f", "[@a, {k = [@c]}]") + dispatch("g", other)
    assert clean(dedup, text)[1]["functions merged"] == 1 + merged


def test_one_list_means_other_functions_in_another_table():
    users = dispatch("f", "#both") + dispatch("g", "[@a, @a]")
    equal, unequal = calling("a") + calling("b"), calling("a") + calling("b", "a")
    text = f"#both = [@a, @b]\nmodule {{\n{equal}\n{users}}}\nmodule {{\n{unequal}\n{users}}}\n"
    result, counts = clean(dedup, text)
    assert counts["functions merged"] == 2
    assert result.endswith(f"{unequal}\n{users}}}\n")


@pytest.mark.parametrize("dialect", ["flow", "stream", "hal"])
def test_executables_merge_and_nested_references_follow(dialect):
    first = executable("a", "a", dialect) + dispatch("run_a", "@a::@a")
    twin = executable("b", "b", dialect) + dispatch("run_b", "@b::@b")
    user = '"toy.op"() {{to = [{}]}} : () -> ()\n'
    result, counts = clean(dedup, first + twin + user.format("@b::@b, @b, @run_b"))
    assert result == first + user.format("@a::@a, @a, @run_a")
    assert (counts["executables merged"], counts["functions merged"]) == (1, 1)


def test_the_name_of_a_declaration_in_an_executable_matters():
    check(dedup, executable("a", "x") + executable("b", "y", declared="cos"))


def test_exports_that_are_tied_by_name_must_be_tied_alike():
    def tied(name, first, second):
        return f""""hal.executable"() <{{sym_name = "{name}"}}> ({{
          "hal.executable.export"() <{{sym_name = "{name}0", ordinal = 0}}> : () -> ()
          "hal.executable.export"() <{{sym_name = "{name}1", ordinal = 1}}> : () -> ()
          builtin.module {{
            func.func @{name}{first}() {{ return }}
            func.func @{name}{second}(%x: i32) {{ return }}
          }}
        }}) : () -> ()\n"""

    different = tied("a", 0, 1) + tied("b", 1, 0)
    assert clean(dedup, different + tied("c", 1, 0))[0] == different


def test_functions_that_differ_only_in_types_are_never_compared():
    module = read(
        "".join(
            f'func.func private @f{n}() {{\n%0 = "toy.op"() : () -> tensor<{n}xf32>\nreturn\n}}\n'
            for n in range(5000)
        )
    )
    counts = dedup(module)
    assert (counts["buckets"], counts["comparisons"], counts["changes"]) == (5000, 0, 0)


def test_long_chains_of_callers_merge_with_one_comparison_each():
    chains = [calling(f"{side}{n}", f"{side}{n + 1}") for side in "ab" for n in range(2000)]
    counts = dedup(read("\n".join([*chains, calling("a2000"), calling("b2000")])))
    assert (counts["functions merged"], counts["buckets"], counts["comparisons"]) == (2001, 2, 4000)


@given(st.data(), st.integers(1, 12))
def test_refinement_equals_splitting_until_nothing_changes(data, count):
    targets = st.lists(st.integers(0, count - 1), max_size=2)
    edges = data.draw(st.lists(targets, min_size=count, max_size=count))

    def classes(colours):
        return sorted([n for n in range(count) if colours[n] == c] for c in set(colours))

    colours = start = [len(own) for own in edges]
    for _ in range(count):
        keys = [(colours[n], *[colours[target] for target in edges[n]]) for n in range(count)]
        colours = [keys.index(key) for key in keys]
    assert refine(classes(start), edges) == classes(colours)
