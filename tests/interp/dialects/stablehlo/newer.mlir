module {
  sdy.mesh @m = <["a"=2]>
  func.func @f(%arg0: tensor<4x4xf32>, %arg1: tensor<4x2xf32>, %arg2: tensor<4x2xi32>, %arg3: tensor<2xi32>, %arg4: tensor<2xcomplex<bf16>>) {
    %0 = stablehlo.dot_general %arg0, %arg0, [%arg0, %arg0], contracting_dims = [1] x [0], precision = [HIGH, HIGH] {block_scaling_config = #stablehlo.block_scaling_config<lhs = <scale_idx = 2, zero_idx = 3, strides = [1, 1], steps = [1, 1]>>, note} : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %1 = stablehlo.dot_general %arg0, %arg0, [%arg0], contracting_dims = [1] x [0], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false> {block_scaling_config = #stablehlo.block_scaling_config<rhs = <scale_idx = 2>>} : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
    %2 = stablehlo.dot_general %arg1, %arg0, [%arg2], contracting_dims = [1] x [0] {sparsity_config = #stablehlo.sparsity_config<lhs = <num_non_zero = 1, block_size = 2, dimension = 1, stride = 1, idx = 2>>} : (tensor<4x2xf32>, tensor<4x4xf32>, tensor<4x2xi32>) -> tensor<4x4xf32>
    %3 = stablehlo.fma %arg0, %arg0, %arg0 {note} : tensor<4x4xf32>
    %4 = stablehlo.fma %arg0, %arg0, %arg0 {note} : (tensor<4x4xf32>, tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<?x4xf32>
    %5 = stablehlo.exp2 %arg0 {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<4x4xf32>
    %6 = stablehlo.log2 %arg0 : tensor<4x4xf32>
    %values, %indices = chlo.top_k(%arg0, k = 2, is_stable = false) : tensor<4x4xf32> -> (tensor<4x2xf32>, tensor<4x2xi32>)
    %7:2 = "stablehlo.collective_broadcast"(%arg0, %arg1, %arg3) <{has_dynamic_root, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<4x4xf32>, tensor<4x2xf32>, tensor<2xi32>) -> (tensor<4x4xf32>, tensor<4x2xf32>)
    %8 = "stablehlo.collective_reduce"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> ({
    ^bb0(%arg5: tensor<f32>, %arg6: tensor<f32>):
      %15 = stablehlo.add %arg5, %arg6 : tensor<f32>
      stablehlo.return %15 : tensor<f32>
    }) : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %9 = stablehlo.custom_call @a(%arg0) {operand_layouts = [dense<[1, 0]> : tensor<2xindex>], result_layouts = [dense<[1, 0]> : tensor<2xindex>], result_tilings = [[dense<2> : tensor<2xindex>]]} : (tensor<4x4xf32>) -> tensor<4x4xf32>
    %10 = sdy.all_reduce max {"a"} %arg0 out_sharding=<@m, [{}, {}]> : tensor<4x4xf32>
    %11 = sdy.reduce_scatter min [{"a"}, {}] %arg0 out_sharding=<@m, [{"a"}, {}]> : tensor<4x4xf32>
    %12 = sdy.sharding_constraint %arg0 <@m, [{}, {}], unreduced=max{"a"}> : tensor<4x4xf32>
    %13 = stablehlo.sqrt %arg4 : tensor<2xcomplex<bf16>>
    %14 = stablehlo.compare LT, %arg0, %arg0, WEAKORDER : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xi1>
    return
  }
}
