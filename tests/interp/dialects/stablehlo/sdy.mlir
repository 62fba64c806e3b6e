module {
  sdy.mesh @m = <["a"=2, "b"=2]> {note}
  func.func @f(%arg0: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@m, [{"a"}, {}]>}, %arg1: tensor<4x4xf32>, %arg2: tensor<4x4xf32> {sdy.sharding = #sdy.sharding<@m, [{}, {}], unreduced={"a"}>}) {
    %0 = sdy.all_gather [{"a"}, {}] %arg0 out_sharding=<@m, [{}, {}]> {note} : tensor<4x4xf32>
    %1 = sdy.all_reduce {"b"} %arg0 out_sharding=<@m, [{"a"}, {}]> {note} : tensor<4x4xf32>
    %2 = sdy.all_slice [{}, {"b"}] %arg0 out_sharding=<@m, [{"a"}, {"b"}]> {note} : tensor<4x4xf32>
    %3 = sdy.all_to_all [{"a"}: 0->1] %arg0 out_sharding=<@m, [{}, {"a"}]> {note} : tensor<4x4xf32>
    %4 = sdy.collective_permute %arg0 out_sharding=<@m, [{"b"}, {}]> {note} : tensor<4x4xf32>
    %5 = sdy.constant {note} dense<1> : tensor<i32>
    %6 = stablehlo.abs %arg1 : tensor<4x4xf32>
    %7 = sdy.data_flow_edge %6 sharding=<@m, [{"b"}, {}]> {note} : tensor<4x4xf32>
    %8 = sdy.manual_computation(%arg0) in_shardings=[<@m, [{"a"}, {}]>] out_shardings=[<@m, [{"a"}, {}]>] manual_axes={"a"} (%arg3: tensor<2x4xf32>) {
      sdy.return {note} %arg3 : tensor<2x4xf32>
    } {note} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %9 = sdy.named_computation<"n">(%arg0) in_shardings=[<@m, [{"a"}, {}]>] out_shardings=[<@m, [{"a"}, {}]>] (%arg3: tensor<4x4xf32>) {
      sdy.return %arg3 : tensor<4x4xf32>
    } {note} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    sdy.named_computation<"n">() () {
      sdy.return
    } : () -> ()
    %10 = sdy.propagation_barrier %arg0 allowed_direction=BACKWARD {note} : tensor<4x4xf32>
    %11 = sdy.reduce_scatter [{}, {"b"}] %arg0 out_sharding=<@m, [{"a"}, {"b"}]> {note} : tensor<4x4xf32>
    %12 = sdy.replicated_to_unreduced {"b"} %arg0 out_sharding=<@m, [{"a"}, {}], unreduced={"b"}> {note} : tensor<4x4xf32>
    %13 = sdy.reshard %arg0 <@m, [{"b"}, {}]> {note} : tensor<4x4xf32>
    %14 = sdy.sharded_to_unreduced [{"a"}, {}] %arg0 out_sharding=<@m, [{}, {}], unreduced={"a"}> {note} : tensor<4x4xf32>
    %15 = sdy.sharding_constraint %arg0 <@m, [{"b"}, {}]> {note} : tensor<4x4xf32>
    sdy.sharding_group %arg0 group_id=2 {note} : tensor<4x4xf32>
    return
  }
  func.func private @g(%arg0: tensor<4xf32>) {
    %0 = sdy.func_data_flow_edge %arg0 {note} : tensor<4xf32>
    return
  }
}
