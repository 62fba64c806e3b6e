module {
  func.func @elementwise(%arg0: tensor<2x4xf32>, %arg1: tensor<f32>, %arg2: tensor<2x4xi32>, %arg3: tensor<2x4xi1>, %arg4: tensor<i1>, %arg5: tensor<2x4xcomplex<f32>>, %arg6: tensor<?x4xf32>, %arg7: tensor<2x4x!quant.uniform<i8:f32, 5.000000e-01:3>>, %arg8: tensor<2x?xf32>, %arg9: tensor<?x4xf32, #stablehlo.bounds<8, ?>>) {
    %0 = stablehlo.abs %arg0 : tensor<2x4xf32>
    %1 = stablehlo.cbrt %arg0 : tensor<2x4xf32>
    %2 = stablehlo.ceil %arg0 : tensor<2x4xf32>
    %3 = stablehlo.cosine %arg0 : tensor<2x4xf32>
    %4 = stablehlo.exponential %arg0 : tensor<2x4xf32>
    %5 = stablehlo.exponential_minus_one %arg0 : tensor<2x4xf32>
    %6 = stablehlo.floor %arg0 : tensor<2x4xf32>
    %7 = stablehlo.log %arg0 : tensor<2x4xf32>
    %8 = stablehlo.log_plus_one %arg0 : tensor<2x4xf32>
    %9 = stablehlo.logistic %arg0 : tensor<2x4xf32>
    %10 = stablehlo.negate %arg0 : tensor<2x4xf32>
    %11 = stablehlo.round_nearest_afz %arg0 : tensor<2x4xf32>
    %12 = stablehlo.round_nearest_even %arg0 : tensor<2x4xf32>
    %13 = stablehlo.rsqrt %arg0 : tensor<2x4xf32>
    %14 = stablehlo.sign %arg0 : tensor<2x4xf32>
    %15 = stablehlo.sine %arg0 : tensor<2x4xf32>
    %16 = stablehlo.sqrt %arg0 : tensor<2x4xf32>
    %17 = stablehlo.tan %arg0 : tensor<2x4xf32>
    %18 = stablehlo.tanh %arg0 : tensor<2x4xf32>
    %19 = stablehlo.count_leading_zeros %arg2 : tensor<2x4xi32>
    %20 = stablehlo.not %arg2 : tensor<2x4xi32>
    %21 = stablehlo.popcnt %arg2 : tensor<2x4xi32>
    %22 = stablehlo.add %arg0, %arg0 : tensor<2x4xf32>
    %23 = stablehlo.atan2 %arg0, %arg0 : tensor<2x4xf32>
    %24 = stablehlo.divide %arg0, %arg0 : tensor<2x4xf32>
    %25 = stablehlo.maximum %arg0, %arg0 : tensor<2x4xf32>
    %26 = stablehlo.minimum %arg0, %arg0 : tensor<2x4xf32>
    %27 = stablehlo.multiply %arg0, %arg0 : tensor<2x4xf32>
    %28 = stablehlo.power %arg0, %arg0 : tensor<2x4xf32>
    %29 = stablehlo.remainder %arg0, %arg0 : tensor<2x4xf32>
    %30 = stablehlo.subtract %arg0, %arg0 : tensor<2x4xf32>
    %31 = stablehlo.and %arg2, %arg2 : tensor<2x4xi32>
    %32 = stablehlo.or %arg2, %arg2 : tensor<2x4xi32>
    %33 = stablehlo.xor %arg2, %arg2 : tensor<2x4xi32>
    %34 = stablehlo.shift_left %arg2, %arg2 : tensor<2x4xi32>
    %35 = stablehlo.shift_right_arithmetic %arg2, %arg2 : tensor<2x4xi32>
    %36 = stablehlo.shift_right_logical %arg2, %arg2 : tensor<2x4xi32>
    %37 = stablehlo.abs %arg5 : (tensor<2x4xcomplex<f32>>) -> tensor<2x4xf32>
    %38 = stablehlo.real %arg5 : (tensor<2x4xcomplex<f32>>) -> tensor<2x4xf32>
    %39 = stablehlo.imag %arg5 : (tensor<2x4xcomplex<f32>>) -> tensor<2x4xf32>
    %40 = stablehlo.log %arg0 {result_accuracy = #stablehlo.result_accuracy<mode = #stablehlo.result_accuracy_mode<HIGHEST>>} : tensor<2x4xf32>
    %41 = stablehlo.exponential %arg0 {result_accuracy = #stablehlo.result_accuracy<atol = 1.000000e-03, ulps = 2, mode = #stablehlo.result_accuracy_mode<TOLERANCE>>} : tensor<2x4xf32>
    %42 = stablehlo.add %arg6, %arg8 {note} : (tensor<?x4xf32>, tensor<2x?xf32>) -> tensor<2x4xf32>
    %43 = stablehlo.add %arg9, %arg9 : tensor<?x4xf32, #stablehlo.bounds<8, ?>>
    %44 = stablehlo.add %arg7, %arg7 : tensor<2x4x!quant.uniform<i8:f32, 5.000000e-01:3>>
    %45 = stablehlo.convert %arg0 : (tensor<2x4xf32>) -> tensor<2x4xi32>
    %46 = stablehlo.convert %arg0 : tensor<2x4xf32>
    %47 = stablehlo.bitcast_convert %arg0 : (tensor<2x4xf32>) -> tensor<2x4xi32>
    %48 = stablehlo.uniform_quantize %arg0 : (tensor<2x4xf32>) -> tensor<2x4x!quant.uniform<i8:f32, 5.000000e-01:3>>
    %49 = stablehlo.uniform_dequantize %arg7 : (tensor<2x4x!quant.uniform<i8:f32, 5.000000e-01:3>>) -> tensor<2x4xf32>
    %50 = stablehlo.is_finite %arg0 : (tensor<2x4xf32>) -> tensor<2x4xi1>
    %51 = stablehlo.reduce_precision %arg0, format = e5m10 : tensor<2x4xf32>
    %52 = stablehlo.complex %arg0, %arg0 : tensor<2x4xcomplex<f32>>
    %53 = stablehlo.complex %arg0, %arg6 : (tensor<2x4xf32>, tensor<?x4xf32>) -> tensor<2x4xcomplex<f32>>
    %54 = stablehlo.compare LT, %arg0, %arg0 : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xi1>
    %55 = stablehlo.compare GE, %arg0, %arg6, TOTALORDER : (tensor<2x4xf32>, tensor<?x4xf32>) -> tensor<2x4xi1>
    %56 = stablehlo.select %arg3, %arg0, %arg0 : tensor<2x4xi1>, tensor<2x4xf32>
    %57 = stablehlo.select %arg4, %arg6, %arg8 : (tensor<i1>, tensor<?x4xf32>, tensor<2x?xf32>) -> tensor<2x4xf32>
    %58 = stablehlo.clamp %arg0, %arg0, %arg0 : tensor<2x4xf32>
    %59 = stablehlo.clamp %arg1, %arg0, %arg1 : (tensor<f32>, tensor<2x4xf32>, tensor<f32>) -> tensor<2x4xf32>
    return
  }
  func.func @shapes(%arg0: tensor<2x4xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<4xf32>, %arg4: tensor<?x4xf32>, %arg5: tensor<2xi64>, %arg6: tensor<4x4xf32>, %arg7: tensor<1x8x8x3xf32>, %arg8: tensor<2x?xf32>) {
    %c = stablehlo.constant dense<[1, 2]> : tensor<2xi64>
    %cst = stablehlo.constant {note} dense<1.500000e+00> : tensor<2x4xf32>
    %cst_0 = stablehlo.constant() <{value = dense<1> : tensor<2x4xi8>}> {note} : () -> tensor<2x4x!quant.uniform<i8:f32, 5.000000e-01:3>>
    %0 = stablehlo.iota dim = 1 : tensor<2x4xi32>
    %1 = stablehlo.dynamic_iota %arg5, dim = 0 : (tensor<2xi64>) -> tensor<?x4xf32>
    %2 = stablehlo.reshape %arg0 : (tensor<2x4xf32>) -> tensor<8xf32>
    %3 = stablehlo.dynamic_reshape %arg0, %arg5 : (tensor<2x4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %4 = stablehlo.broadcast %arg3, sizes = [2] : (tensor<4xf32>) -> tensor<2x4xf32>
    %5 = stablehlo.broadcast_in_dim %arg1, dims = [] : (tensor<f32>) -> tensor<2x4xf32>
    %6 = stablehlo.broadcast_in_dim %arg3, dims = [1] : (tensor<4xf32>) -> tensor<2x4xf32>
    %7 = stablehlo.dynamic_broadcast_in_dim %arg3, %arg5, dims = [1] {known_expanding_dimensions = array<i64>, known_nonexpanding_dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %8 = stablehlo.transpose %arg7, dims = [3, 0, 1, 2] : (tensor<1x8x8x3xf32>) -> tensor<3x1x8x8xf32>
    %9 = stablehlo.reverse %arg0, dims = [1] : tensor<2x4xf32>
    %10 = stablehlo.concatenate %arg0, %arg6, %arg0, dim = 0 : (tensor<2x4xf32>, tensor<4x4xf32>, tensor<2x4xf32>) -> tensor<8x4xf32>
    %11 = stablehlo.concatenate %arg4, %arg8, dim = 0 : (tensor<?x4xf32>, tensor<2x?xf32>) -> tensor<?x4xf32>
    %12 = stablehlo.pad %arg0, %arg1, low = [1, -1], high = [0, 2], interior = [0, 1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<3x8xf32>
    %13 = stablehlo.dynamic_pad %arg0, %arg1, %arg5, %arg5, %arg5 : (tensor<2x4xf32>, tensor<f32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x4xf32>
    %14 = stablehlo.get_dimension_size %arg4, dim = 0 : (tensor<?x4xf32>) -> tensor<i32>
    %15 = stablehlo.set_dimension_size %arg0, %arg2, dim = 0 : (tensor<2x4xf32>, tensor<i32>) -> tensor<?x4xf32, #stablehlo.bounds<2, ?>>
    return
  }
  func.func @slices(%arg0: tensor<2x4xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<?x4xf32>, %arg4: tensor<2xi64>, %arg5: tensor<4x4xf32>, %arg6: tensor<2x2xi64>) {
    %0 = stablehlo.slice %arg0 [0:1, 1:4:2] : (tensor<2x4xf32>) -> tensor<1x2xf32>
    %1 = stablehlo.slice %arg3 [0:1, 2:2] : (tensor<?x4xf32>) -> tensor<1x0xf32>
    %2 = stablehlo.slice %arg1 [] : (tensor<f32>) -> tensor<f32>
    %3 = stablehlo.dynamic_slice %arg5, %arg2, %arg2, sizes = [2, 4] : (tensor<4x4xf32>, tensor<i32>, tensor<i32>) -> tensor<2x4xf32>
    %4 = stablehlo.dynamic_slice %arg1, sizes = [] : (tensor<f32>) -> tensor<f32>
    %5 = stablehlo.dynamic_update_slice %arg5, %arg0, %arg2, %arg2 : (tensor<4x4xf32>, tensor<2x4xf32>, tensor<i32>, tensor<i32>) -> tensor<4x4xf32>
    %6 = stablehlo.real_dynamic_slice %arg0, %arg4, %arg4, %arg4 : (tensor<2x4xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x4xf32>
    %7 = "stablehlo.gather"(%arg5, %arg6) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0, 1], index_vector_dim = 1>, indices_are_sorted = true, slice_sizes = array<i64: 1, 4>}> : (tensor<4x4xf32>, tensor<2x2xi64>) -> tensor<2x4xf32>
    %8 = "stablehlo.dynamic_gather"(%arg5, %arg6, %arg4) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0, 1], index_vector_dim = 1>, indices_are_sorted = true}> : (tensor<4x4xf32>, tensor<2x2xi64>, tensor<2xi64>) -> tensor<2x?xf32>
    %9 = "stablehlo.torch_index_select"(%arg5, %arg4) <{batch_dims = 0 : i64, dim = 0 : i64}> : (tensor<4x4xf32>, tensor<2xi64>) -> tensor<2x4xf32>
    %10 = "stablehlo.scatter"(%arg5, %arg6, %arg0) <{indices_are_sorted = true, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0, 1], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg7: tensor<f32>, %arg8: tensor<f32>):
      %12 = stablehlo.add %arg7, %arg8 : tensor<f32>
      stablehlo.return %12 : tensor<f32>
    }) : (tensor<4x4xf32>, tensor<2x2xi64>, tensor<2x4xf32>) -> tensor<4x4xf32>
    %11 = "stablehlo.select_and_scatter"(%arg5, %arg0, %arg1) <{padding = dense<0> : tensor<2x2xi64>, window_dimensions = array<i64: 2, 1>, window_strides = array<i64: 2, 1>}> ({
    ^bb0(%arg7: tensor<f32>, %arg8: tensor<f32>):
      %12 = stablehlo.compare LT, %arg7, %arg8 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %12 : tensor<i1>
    }, {
    ^bb0(%arg7: tensor<f32>, %arg8: tensor<f32>):
      %12 = stablehlo.add %arg7, %arg8 : tensor<f32>
      stablehlo.return %12 : tensor<f32>
    }) : (tensor<4x4xf32>, tensor<2x4xf32>, tensor<f32>) -> tensor<4x4xf32>
    return
  }
  func.func @linear_algebra(%arg0: tensor<2x4xf32>, %arg1: tensor<2x4xcomplex<f32>>, %arg2: tensor<4xf32>, %arg3: tensor<4x4xf32>, %arg4: tensor<1x8x8x3xf32>, %arg5: tensor<3x3x3x4xf32>, %arg6: tensor<2x2xi64>) {
    %0 = stablehlo.dot %arg0, %arg3 : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    %1 = stablehlo.dot %arg0, %arg3, precision = [HIGH, DEFAULT] : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    %2 = stablehlo.dot_general %arg0, %arg3, contracting_dims = [1] x [0] : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    %3 = stablehlo.dot_general %arg2, %arg2, contracting_dims = [] x [], precision = [HIGHEST, HIGHEST] : (tensor<4xf32>, tensor<4xf32>) -> tensor<4x4xf32>
    %4 = stablehlo.dot_general %arg0, %arg3, batching_dims = [1] x [0], contracting_dims = [] x [], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false> : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<4x2x4xf32>
    %5 = stablehlo.dot_general %arg0, %arg3, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = tf32, rhs_precision_type = tf32, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false> {note} : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    %6 = stablehlo.einsum %arg0, %arg3, config = "ij,jk->ik" : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    %7 = stablehlo.unary_einsum %arg0, config = "ij->j" : (tensor<2x4xf32>) -> tensor<4xf32>
    %8 = stablehlo.convolution(%arg4, %arg5) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<1x6x6x4xf32>
    %9 = stablehlo.convolution(%arg4, %arg5) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<1x8x8x4xf32>
    %10 = stablehlo.convolution(%arg4, %arg5) dim_numbers = [b, 1, 0, f]x[0, 1, i, o]->[f, b, 0, 1], window = {stride = [2, 1], pad = [[0, 1], [-1, 1]], lhs_dilate = [1, 1], rhs_dilate = [1, 2], reverse = [true, false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGH>, #stablehlo<precision HIGH>]} : (tensor<1x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<4x1x4x4xf32>
    %11 = stablehlo.convolution(%arg0, %arg3) dim_numbers = [b, f]x[i, o]->[b, f], window = {stride = [], pad = []} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x4xf32>, tensor<4x4xf32>) -> tensor<2x4xf32>
    %12 = "stablehlo.dynamic_conv"(%arg4, %arg5, %arg6) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>, feature_group_count = 1 : i64, lhs_dilation = array<i64: 1, 1>, precision_config = [], rhs_dilation = array<i64: 1, 1>, window_reversal = array<i1: false, true>, window_strides = array<i64: 1, 1>}> : (tensor<1x8x8x3xf32>, tensor<3x3x3x4xf32>, tensor<2x2xi64>) -> tensor<1x?x?x4xf32>
    %13 = stablehlo.cholesky %arg3 : tensor<4x4xf32>
    %14 = stablehlo.cholesky %arg3, lower = true : tensor<4x4xf32>
    %15 = "stablehlo.triangular_solve"(%arg3, %arg0) <{left_side = false, lower = true, transpose_a = #stablehlo<transpose ADJOINT>, unit_diagonal = false}> : (tensor<4x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
    %16 = stablehlo.fft %arg1, type = FFT, length = [2, 4] : (tensor<2x4xcomplex<f32>>) -> tensor<2x4xcomplex<f32>>
    %17 = stablehlo.fft %arg0, type = RFFT, length = [4] : (tensor<2x4xf32>) -> tensor<2x3xcomplex<f32>>
    %18 = stablehlo.fft %arg1, type = IRFFT, length = [6] : (tensor<2x4xcomplex<f32>>) -> tensor<2x6xf32>
    %grad_operand, %grad_scale, %grad_offset = "stablehlo.batch_norm_grad"(%arg0, %arg2, %arg2, %arg2, %arg0) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
    %19 = "stablehlo.batch_norm_inference"(%arg0, %arg2, %arg2, %arg2, %arg2) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    %output, %batch_mean, %batch_var = "stablehlo.batch_norm_training"(%arg0, %arg2, %arg2) <{epsilon = 5.000000e-01 : f32, feature_index = 1 : i64}> : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
    return
  }
  func.func @reductions(%arg0: tensor<2x4xf32>, %arg1: tensor<f32>, %arg2: tensor<2x4xi32>, %arg3: tensor<i32>, %arg4: tensor<2x4xi1>, %arg5: tensor<i1>, %arg6: tensor<4x4xf32>) {
    %0 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.add across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
    %1 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.maximum across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
    %2 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.minimum across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
    %3 = stablehlo.reduce(%arg0 init: %arg1) applies stablehlo.multiply across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
    %4 = stablehlo.reduce(%arg4 init: %arg5) applies stablehlo.and across dimensions = [0, 1] {note} : (tensor<2x4xi1>, tensor<i1>) -> tensor<i1>
    %5 = stablehlo.reduce(%arg4 init: %arg5) applies stablehlo.or across dimensions = [0, 1] {note} : (tensor<2x4xi1>, tensor<i1>) -> tensor<i1>
    %6 = stablehlo.reduce(%arg4 init: %arg5) applies stablehlo.xor across dimensions = [0, 1] {note} : (tensor<2x4xi1>, tensor<i1>) -> tensor<i1>
    %7 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
     reducer(%arg7: tensor<f32>, %arg8: tensor<f32>)  {
      %16 = stablehlo.subtract %arg7, %arg8 : tensor<f32>
      stablehlo.return %16 : tensor<f32>
    }
    %8 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
     reducer(%arg7: tensor<f32>, %arg8: tensor<f32>)  {
      %16 = stablehlo.add %arg8, %arg7 : tensor<f32>
      stablehlo.return %16 : tensor<f32>
    }
    %9 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
     reducer(%arg7: tensor<f32>, %arg8: tensor<f32>)  {
      %16 = stablehlo.add %arg7, %arg1 : tensor<f32>
      stablehlo.return %16 : tensor<f32>
    }
    %10 = stablehlo.reduce(%arg0 init: %arg1) across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf64>
     reducer(%arg7: tensor<f64>, %arg8: tensor<f64>)  {
      %16 = stablehlo.add %arg7, %arg8 : tensor<f64>
      stablehlo.return %16 : tensor<f64>
    }
    %11:2 = stablehlo.reduce(%arg0 init: %arg1), (%arg2 init: %arg3) across dimensions = [0] : (tensor<2x4xf32>, tensor<2x4xi32>, tensor<f32>, tensor<i32>) -> (tensor<4xf32>, tensor<4xi32>)
     reducer(%arg7: tensor<f32>, %arg9: tensor<f32>) (%arg8: tensor<i32>, %arg10: tensor<i32>)  {
      stablehlo.return %arg9, %arg8 : tensor<f32>, tensor<i32>
    }
    %12 = "stablehlo.reduce_window"(%arg6, %arg1) <{base_dilations = array<i64: 1, 1>, padding = dense<0> : tensor<2x2xi64>, window_dilations = array<i64: 1, 1>, window_dimensions = array<i64: 2, 1>, window_strides = array<i64: 2, 1>}> ({
    ^bb0(%arg7: tensor<f32>, %arg8: tensor<f32>):
      %16 = stablehlo.add %arg7, %arg8 : tensor<f32>
      stablehlo.return %16 : tensor<f32>
    }) : (tensor<4x4xf32>, tensor<f32>) -> tensor<2x4xf32>
    %13 = "stablehlo.map"(%arg0, %arg0) <{dimensions = array<i64: 0, 1>}> ({
    ^bb0(%arg7: tensor<f32>, %arg8: tensor<f32>):
      %16 = stablehlo.add %arg7, %arg8 : tensor<f32>
      stablehlo.return %16 : tensor<f32>
    }) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
    %14 = "stablehlo.sort"(%arg0) ({
    ^bb0(%arg7: tensor<f32>, %arg8: tensor<f32>):
      %16 = stablehlo.compare LT, %arg7, %arg8 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %16 : tensor<i1>
    }) : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %15 = "stablehlo.sort"(%arg0) <{dimension = 0 : i64, is_stable = true}> ({
    ^bb0(%arg7: tensor<f32>, %arg8: tensor<f32>):
      %16 = stablehlo.compare LT, %arg7, %arg8 : (tensor<f32>, tensor<f32>) -> tensor<i1>
      stablehlo.return %16 : tensor<i1>
    }) : (tensor<2x4xf32>) -> tensor<2x4xf32>
    return
  }
  func.func @control_flow(%arg0: tensor<2x4xf32>, %arg1: tensor<f32>, %arg2: tensor<i32>, %arg3: tensor<i1>, %arg4: !stablehlo.token) {
    %0 = "stablehlo.if"(%arg3) ({
      stablehlo.return %arg0 : tensor<2x4xf32>
    }, {
      stablehlo.return %arg0 : tensor<2x4xf32>
    }) : (tensor<i1>) -> tensor<2x4xf32>
    %1 = "stablehlo.case"(%arg2) ({
      stablehlo.return %arg0 : tensor<2x4xf32>
    }, {
      stablehlo.return %arg0 : tensor<2x4xf32>
    }, {
      stablehlo.return %arg0 : tensor<2x4xf32>
    }) : (tensor<i32>) -> tensor<2x4xf32>
    %2:2 = stablehlo.while(%iterArg = %arg0, %iterArg_0 = %arg3) : tensor<2x4xf32>, tensor<i1> attributes {note}
    cond {
      stablehlo.return %iterArg_0 : tensor<i1>
    } do {
      %10 = stablehlo.while(%iterArg_1 = %iterArg_0) : tensor<i1>
      cond {
        stablehlo.return %iterArg_1 : tensor<i1>
      } do {
        stablehlo.return %arg3 : tensor<i1>
      }
      stablehlo.return %iterArg, %10 : tensor<2x4xf32>, tensor<i1>
    }
    stablehlo.while()
    cond {
      stablehlo.return %arg3 : tensor<i1>
    } do {
      stablehlo.return
    }
    %3:2 = stablehlo.optimization_barrier {note} %arg0, %arg4 : tensor<2x4xf32>, !stablehlo.token
    stablehlo.optimization_barrier()
    stablehlo.custom_call @nothing() : () -> ()
    %4 = stablehlo.custom_call @"not a name"(%arg0, %arg1) {api_version = 4 : i32, backend_config = {a = 1 : i64}, called_computations = [@callee], has_side_effect = true, operand_layouts = [dense<[1, 0]> : tensor<2xindex>, dense<> : tensor<0xindex>], output_operand_aliases = [#stablehlo.output_operand_alias<output_tuple_indices = [], operand_index = 0, operand_tuple_indices = []>], result_layouts = [dense<[1, 0]> : tensor<2xindex>]} : (tensor<2x4xf32>, tensor<f32>) -> tensor<2x4xf32>
    %5 = stablehlo.composite "my.op" %arg0 {composite_attributes = {a = 1 : i64}, decomposition = @callee, version = 2 : i32} : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %6 = stablehlo.composite "my.op" %arg0 ({
    ^bb0(%arg5: tensor<2x4xf32>):
      stablehlo.return %arg5 : tensor<2x4xf32>
    }, {
      stablehlo.return
    }) {decomposition = @callee} : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %7 = stablehlo.tuple %arg0, %arg4 : tuple<tensor<2x4xf32>, !stablehlo.token>
    %8 = stablehlo.tuple : tuple<>
    %9 = stablehlo.get_tuple_element %7[1] : (tuple<tensor<2x4xf32>, !stablehlo.token>) -> !stablehlo.token
    return
  }
  func.func private @callee(%arg0: tensor<2x4xf32>) -> tensor<2x4xf32> {
    return %arg0 : tensor<2x4xf32>
  }
  func.func @state(%arg0: tensor<2x4xf32>, %arg1: tensor<f32>, %arg2: !stablehlo.token, %arg3: tensor<2xui64>) {
    %c = stablehlo.constant dense<[2, 4]> : tensor<2xi64>
    %0 = stablehlo.rng %arg1, %arg1, %c, distribution = NORMAL : (tensor<f32>, tensor<f32>, tensor<2xi64>) -> tensor<2x4xf32>
    %output_state, %output = stablehlo.rng_bit_generator %arg3, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, tensor<2x4xi32>)
    %1 = stablehlo.create_token : !stablehlo.token
    %2 = stablehlo.after_all %arg2, %arg2 : !stablehlo.token
    %3 = stablehlo.after_all : !stablehlo.token
    %4:2 = "stablehlo.infeed"(%arg2) <{infeed_config = "", layout = [[1, 0]]}> : (!stablehlo.token) -> (tensor<2x4xf32>, !stablehlo.token)
    %5 = "stablehlo.outfeed"(%arg0, %arg2) <{outfeed_config = "fast"}> : (tensor<2x4xf32>, !stablehlo.token) -> !stablehlo.token
    %6 = "stablehlo.send"(%arg0, %arg2) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, is_host_transfer = false, source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2x4xf32>, !stablehlo.token) -> !stablehlo.token
    %7:2 = "stablehlo.recv"(%arg2) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, is_host_transfer = false, source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}> : (!stablehlo.token) -> (tensor<2x4xf32>, !stablehlo.token)
    return
  }
  func.func @collectives(%arg0: tensor<2x4xf32>, %arg1: tensor<4x4xf32>) {
    %0 = stablehlo.partition_id : tensor<ui32>
    %1 = stablehlo.replica_id : tensor<ui32>
    %2:2 = "stablehlo.all_gather"(%arg0, %arg0) <{all_gather_dim = 0 : i64, channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}> : (tensor<2x4xf32>, tensor<2x4xf32>) -> (tensor<4x4xf32>, tensor<4x4xf32>)
    %3 = "stablehlo.all_gather"(%arg0) <{all_gather_dim = 0 : i64, replica_groups = #stablehlo.replica_group_mesh_axes<mesh = #stablehlo.mesh<axes=[<name = "x", size = 2>]>, axes = [#stablehlo.axis_ref<name = "x">]>}> : (tensor<2x4xf32>) -> tensor<4x4xf32>
    %4 = "stablehlo.all_reduce"(%arg0) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, use_global_device_ids}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %12 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %12 : tensor<f32>
    }) : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %5 = "stablehlo.reduce_scatter"(%arg1) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, scatter_dimension = 0 : i64, use_global_device_ids}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %12 = stablehlo.add %arg2, %arg3 : tensor<f32>
      stablehlo.return %12 : tensor<f32>
    }) : (tensor<4x4xf32>) -> tensor<2x4xf32>
    %6 = "stablehlo.all_to_all"(%arg0) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, concat_dimension = 0 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>, split_count = 2 : i64, split_dimension = 1 : i64}> : (tensor<2x4xf32>) -> tensor<4x2xf32>
    %7 = "stablehlo.collective_broadcast"(%arg0) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %8 = "stablehlo.collective_permute"(%arg0) <{channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %9 = "stablehlo.cross-replica-sum"(%arg0) <{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2x4xf32>) -> tensor<2x4xf32>
    %10 = "stablehlo.async_start"(%arg0) ({
    ^bb0(%arg2: tensor<2x4xf32>):
      %12 = "stablehlo.collective_permute"(%arg2) <{source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}> : (tensor<2x4xf32>) -> tensor<2x4xf32>
      stablehlo.return %12 : tensor<2x4xf32>
    }) : (tensor<2x4xf32>) -> !stablehlo.future<tensor<2x4xf32>>
    %11 = "stablehlo.async_done"(%10) : (!stablehlo.future<tensor<2x4xf32>>) -> tensor<2x4xf32>
    return
  }
}
