"""Attributes are equal by value, and those with fields go to and from Python."""

import pytest

from interp.dialects.stablehlo import attributes
from interp.tables.literals import parse_attribute, parse_type
from tests.interp.dialects.stablehlo.samples import jax_context

MODE = "#stablehlo.result_accuracy_mode"
SPELLINGS = [
    "#stablehlo.dot<rhs_contracting_dimensions=[0x10],lhs_batching_dimensions=[],>",
    "#stablehlo< dot <lhs_contracting_dimensions=[1, 0]> >",
    "#stablehlo.gather<index_vector_dim=0>",
    "#stablehlo.gather<index_vector_dim=1,start_index_map=[1],start_indices_batching_dims=[3],"
    "operand_batching_dims=[2],collapsed_slice_dims=[4],offset_dims=[5]>",
    "#stablehlo.scatter<index_vector_dim=1,scatter_dims_to_operand_dims=[1],input_batching_dims=[2],"
    "scatter_indices_batching_dims=[3],inserted_window_dims=[4],update_window_dims=[5]>",
    "#stablehlo.conv<[b,0,f]x[0,i,o]->[f,b,0]>",
    "#stablehlo.conv<raw input_feature_dimension = 1, kernel_input_feature_dimension = 1, "
    "output_batch_dimension = 1>",
    "#stablehlo.channel_handle<type=0,handle=-1>",
    "#stablehlo.output_operand_alias<output_tuple_indices=[],operand_index=0,"
    "operand_tuple_indices=[1,2]>",
    f"#stablehlo.result_accuracy<atol=0.0,rtol=0.00001,ulps=1,mode={MODE}<TOLERANCE>>",
    f"#stablehlo.result_accuracy<ulps=0,mode={MODE}< HIGHEST >>",
    f"{MODE}< HIGHEST >",
    "#stablehlo.dot_algorithm<lhs_precision_type=bf16,rhs_precision_type=bf16,"
    "accumulation_type=f32,lhs_component_count=1,rhs_component_count=1,num_primitive_operations=6,"
    "allow_imprecise_accumulation=false>",
    "#stablehlo.type_extensions<bounds=[1,?]>",
    "#stablehlo.bounds<1,?>",
    '#stablehlo<precision "HIGH">',
    "#stablehlo< fft_type  IRFFT >",
    "#chlo<comparison_direction  LT>",
    "#chlo.ragged_dot<rhs_group_dimensions=[0],lhs_ragged_dimensions=[1],lhs_batching_dimensions=[]>",
    '#sdy.mesh<["a" = 2,"b, c" = 2],device_ids = [3,2,1,0]>',
    '#sdy<sharding<@m,[{"a":(1)2,?}p1,{ },{"b","c"}],replicated={"d"}>>',
    '#sdy.sharding_per_value<[<@m,[{"a"}]>,<mesh<["a"=2]>,[]>]>',
    '#sdy<manual_axes {"b","a"}>',
    '#sdy<all_to_all_param_list[{"b"}:0 -> 1]>',
]


@pytest.mark.jax
@pytest.mark.parametrize("text", SPELLINGS)
def test_an_attribute_gets_the_spelling_of_jaxlib(text):
    from jaxlib.mlir import ir

    wanted = str(ir.Attribute.parse(text, jax_context()))
    assert wanted != text
    assert parse_attribute(text).text == parse_attribute(wanted).text == wanted


@pytest.mark.parametrize(
    "text",
    [
        "#stablehlo.dot<newer_field=[0]>",
        "#stablehlo.dot<lhs_batching_dimensions=[0],lhs_batching_dimensions=[1]>",
        "#stablehlo.channel_handle<handle=1>",
        "#stablehlo.conv<[b,b]x[i,o]->[b,f]>",
        "#stablehlo.newer<a=1>",
        "#sdy.mesh<[], device_ids=[1 2]>",
    ],
)
def test_what_is_not_understood_keeps_its_text(text):
    assert parse_attribute(text).text == text


def test_bounds_in_types_are_equal_by_value():
    old = parse_type("tensor<?xf32, #stablehlo.type_extensions<bounds = [4]>>")
    assert old is parse_type("tensor<?xf32, #stablehlo.bounds<4>>")


def test_fields_go_to_python_and_back():
    dot = parse_attribute("#stablehlo.dot<lhs_contracting_dimensions = [1]>")
    fields = attributes.fields_of(dot, "stablehlo.dot")
    assert fields["lhs_batching_dimensions"] == []
    fields["lhs_contracting_dimensions"].append(0)
    wanted = "#stablehlo.dot<lhs_contracting_dimensions = [1, 0]>"
    assert attributes.make("stablehlo.dot", **fields) == parse_attribute(wanted)
    assert attributes.fields_of(dot, "stablehlo.dot")["lhs_contracting_dimensions"] == [1]
    assert attributes.fields_of(dot, "stablehlo.gather") is None


def test_a_wrong_field_is_refused():
    with pytest.raises(ValueError, match="channel_handle has the fields handle, type"):
        attributes.make("stablehlo.channel_handle", handle=1, kind=1)
