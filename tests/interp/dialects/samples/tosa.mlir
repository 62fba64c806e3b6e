tosa.variable @state = dense<1.000000e+00> : tensor<4xf32>
tosa.variable @blank {note} : tensor<2x?xi8>
tosa.variable @scalar : tensor<f32>
func.func @operators(%f: tensor<4xf32>, %w: tensor<4xi32>, %b: tensor<4xi1>, %c: tensor<i1>, %zero: tensor<1xf32>, %one: tensor<1xi32>, %shift: tensor<1xi8>, %image: tensor<1x4x4x1xf32>, %filter: tensor<1x1x1x1xf32>, %volume: tensor<1x1x1x1x1xf32>, %m: tensor<1x4x4xf32>, %at: tensor<1x4xi32>, %bytes: tensor<4xi8>, %table: tensor<256xi8>, %n: i32, %k: i8, %data: tensor<1x4x32xf8E4M3FN>, %scale: tensor<1x4x1xf8E8M0FNU>, %wide: tensor<1x4x32xf32>) {
  %s1 = tosa.const_shape {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1>
  %s2 = tosa.const_shape {values = dense<2> : tensor<2xindex>} : () -> !tosa.shape<2>
  %s4 = tosa.const_shape {values = dense<1> : tensor<4xindex>} : () -> !tosa.shape<4>
  %pad = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %start = tosa.const_shape {values = dense<0> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = "tosa.const"() <{values = dense<1.000000e+00> : tensor<4xf32>}> : () -> tensor<4xf32>
  %1 = tosa.abs %f : (tensor<4xf32>) -> tensor<4xf32>
  %2 = tosa.ceil %f : (tensor<4xf32>) -> tensor<4xf32>
  %3 = tosa.cos %f : (tensor<4xf32>) -> tensor<4xf32>
  %4 = tosa.erf %f : (tensor<4xf32>) -> tensor<4xf32>
  %5 = tosa.exp %f : (tensor<4xf32>) -> tensor<4xf32>
  %6 = tosa.floor %f : (tensor<4xf32>) -> tensor<4xf32>
  %7 = tosa.identity %f : (tensor<4xf32>) -> tensor<4xf32>
  %8 = tosa.log %f : (tensor<4xf32>) -> tensor<4xf32>
  %9 = tosa.reciprocal %f : (tensor<4xf32>) -> tensor<4xf32>
  %10 = tosa.rsqrt %f : (tensor<4xf32>) -> tensor<4xf32>
  %11 = tosa.sigmoid %f : (tensor<4xf32>) -> tensor<4xf32>
  %12 = tosa.sin %f : (tensor<4xf32>) -> tensor<4xf32>
  %13 = tosa.tanh %f : (tensor<4xf32>) -> tensor<4xf32>
  %14 = tosa.bitwise_not %w : (tensor<4xi32>) -> tensor<4xi32>
  %15 = tosa.clz %w : (tensor<4xi32>) -> tensor<4xi32>
  %16 = tosa.logical_not %b : (tensor<4xi1>) -> tensor<4xi1>
  %17 = tosa.add %f, %f : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %18 = tosa.sub %f, %f : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %19 = tosa.pow %f, %f : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %20 = tosa.minimum %f, %f : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %21 = tosa.bitwise_and %w, %w : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %22 = tosa.bitwise_or %w, %w : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %23 = tosa.bitwise_xor %w, %w : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %24 = tosa.intdiv %w, %w : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %25 = tosa.logical_left_shift %w, %w : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %26 = tosa.logical_right_shift %w, %w : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %27 = tosa.logical_and %b, %b : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  %28 = tosa.logical_or %b, %b : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  %29 = tosa.logical_xor %b, %b : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  %30 = tosa.equal %f, %f : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %31 = tosa.greater %f, %f : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %32 = tosa.greater_equal %f, %f : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  %33 = tosa.add_shape %s1, %s1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %34 = tosa.sub_shape %s1, %s1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %35 = tosa.mul_shape %s1, %s1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %36 = tosa.div_ceil_shape %s1, %s1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %37 = tosa.div_floor_shape %s1, %s1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %38 = tosa.max_shape %s1, %s1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %39 = tosa.min_shape %s1, %s1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %40 = tosa.mod_shape %s1, %s1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %41 = tosa.exp2_shape %s1 : (!tosa.shape<1>) -> !tosa.shape<1>
  %42 = tosa.log2_ceil_shape %s1 : (!tosa.shape<1>) -> !tosa.shape<1>
  %43 = tosa.log2_floor_shape %s1 : (!tosa.shape<1>) -> !tosa.shape<1>
  %44 = tosa.concat_shape %s1, %s1 : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<2>
  %45 = tosa.cast %f : (tensor<4xf32>) -> tensor<4xi32>
  %46 = tosa.mul %f, %f, %shift : (tensor<4xf32>, tensor<4xf32>, tensor<1xi8>) -> tensor<4xf32>
  %47 = tosa.negate %f, %zero, %zero : (tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<4xf32>
  %48 = tosa.select %b, %f, %f : (tensor<4xi1>, tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %49 = tosa.matmul %m, %m, %zero, %zero : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4xf32>
  %50 = tosa.gather %m, %at : (tensor<1x4x4xf32>, tensor<1x4xi32>) -> tensor<1x4x4xf32>
  %51 = tosa.scatter %m, %at, %m : (tensor<1x4x4xf32>, tensor<1x4xi32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %52 = tosa.pad %f, %pad, %zero : (tensor<4xf32>, !tosa.shape<2>, tensor<1xf32>) -> tensor<4xf32>
  %53 = tosa.reshape %f, %s2 : (tensor<4xf32>, !tosa.shape<2>) -> tensor<2x2xf32>
  %54 = tosa.slice %f, %start, %s1 : (tensor<4xf32>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<4xf32>
  %55 = tosa.slice_shape %s2, %one, %one : (!tosa.shape<2>, tensor<1xi32>, tensor<1xi32>) -> !tosa.shape<1>
  %56 = tosa.table %bytes, %table : (tensor<4xi8>, tensor<256xi8>) -> tensor<4xi8>
  %57 = tosa.tile %f, %s1 : (tensor<4xf32>, !tosa.shape<1>) -> tensor<16xf32>
  %58:2 = tosa.rfft2d %m : (tensor<1x4x4xf32>) -> (tensor<1x4x3xf32>, tensor<1x4x3xf32>)
  %59 = tosa.reduce_min %f {axis = 0 : i32} : (tensor<4xf32>) -> tensor<1xf32>
  %60 = tosa.reduce_product %f {axis = 0 : i32} : (tensor<4xf32>) -> tensor<1xf32>
  %61 = tosa.reduce_sum %f {axis = 0 : i32} : (tensor<4xf32>) -> tensor<1xf32>
  %62 = tosa.reduce_all %b {axis = 0 : i32} : (tensor<4xi1>) -> tensor<1xi1>
  %63 = tosa.reduce_any %b {axis = 0 : i32} : (tensor<4xi1>) -> tensor<1xi1>
  %64 = tosa.reduce_max %f {axis = 0 : i32, nan_mode = IGNORE} : (tensor<4xf32>) -> tensor<1xf32>
  %65 = tosa.maximum %f, %f {nan_mode = IGNORE, note = unit} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  %66 = tosa.argmax %f {axis = 0 : i32} : (tensor<4xf32>) -> tensor<i32>
  %67 = tosa.reverse %f {axis = 0 : i32} : (tensor<4xf32>) -> tensor<4xf32>
  %68 = tosa.dim %f {axis = 0 : i32} : (tensor<4xf32>) -> !tosa.shape<1>
  %69 = tosa.concat %f, %f {axis = 0 : i32} : (tensor<4xf32>, tensor<4xf32>) -> tensor<8xf32>
  %70 = tosa.arithmetic_right_shift %w, %w {round = true} : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %71 = tosa.apply_scale %n, %n, %k {rounding_mode = DOUBLE_ROUND} : (i32, i32, i8) -> i32
  %72 = tosa.clamp %f {max_val = 6.000000e+00 : f32, min_val = 0.000000e+00 : f32} : (tensor<4xf32>) -> tensor<4xf32>
  %73 = tosa.avg_pool2d %image, %zero, %zero {acc_type = f32, kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x1xf32>
  %74 = tosa.max_pool2d %image {kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
  %75 = tosa.conv2d %image, %filter, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, local_bound = true, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x1xf32>
  %76 = tosa.depthwise_conv2d %image, %filter, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x1xf32>
  %77 = tosa.conv3d %volume, %volume, %zero, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 0, 0, 0, 0>, stride = array<i64: 1, 1, 1>} : (tensor<1x1x1x1x1xf32>, tensor<1x1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x1x1xf32>
  %78 = tosa.transpose_conv2d %image, %filter, %zero, %zero, %zero {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x4x1xf32>
  %79:2 = tosa.fft2d %m, %m {inverse = false} : (tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> (tensor<1x4x4xf32>, tensor<1x4x4xf32>)
  %80 = tosa.transpose %m {perms = array<i32: 0, 2, 1>} : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %81 = tosa.resize %image, %s4, %pad, %pad {mode = BILINEAR} : (tensor<1x4x4x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x4x4x1xf32>
  %82 = tosa.rescale %bytes, %one, %shift, %shift, %shift {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true} : (tensor<4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  %83 = tosa.custom %f {domain_name = "toy", implementation_attrs = "", operator_name = "op"} : (tensor<4xf32>) -> tensor<4xf32>
  %84 = tosa.cast_from_block_scaled %data, %scale {block_size = BLOCK_SIZE_32} : (tensor<1x4x32xf8E4M3FN>, tensor<1x4x1xf8E8M0FNU>) -> tensor<1x4x32xf32>
  %85:2 = tosa.cast_to_block_scaled %wide {block_size = BLOCK_SIZE_32} : (tensor<1x4x32xf32>) -> (tensor<1x4x32xf8E4M3FN>, tensor<1x4x1xf8E8M0FNU>)
  %86 = tosa.matmul_t_block_scaled %data, %scale, %data, %scale {block_size = BLOCK_SIZE_32} : (tensor<1x4x32xf8E4M3FN>, tensor<1x4x1xf8E8M0FNU>, tensor<1x4x32xf8E4M3FN>, tensor<1x4x1xf8E8M0FNU>) -> tensor<1x4x4xf32>
  return
}
func.func @control(%f: tensor<4xf32>, %c: tensor<i1>) {
  %0 = tosa.variable_read @state : tensor<4xf32>
  tosa.variable_write @state, %f : tensor<4xf32>
  %1 = tosa.cond_if %c : tensor<i1> -> (tensor<4xf32>) {
    tosa.yield %f : tensor<4xf32>
  } else {
    tosa.yield %0 : tensor<4xf32>
  } {note}
  %2 = tosa.cond_if %c (%x = %f) : tensor<i1> (tensor<4xf32>) -> (tensor<4xf32>) {
  ^bb0(%x: tensor<4xf32>):
    tosa.yield %x : tensor<4xf32>
  } else {
  ^bb0(%y: tensor<4xf32>):
    tosa.yield %y : tensor<4xf32>
  }
  %3 = tosa.while_loop (%x = %f) : (tensor<4xf32>) -> tensor<4xf32> {
    tosa.yield %c : tensor<i1>
  } do {
  ^bb0(%y: tensor<4xf32>):
    tosa.yield %y : tensor<4xf32>
  } attributes {note}
  return
}
