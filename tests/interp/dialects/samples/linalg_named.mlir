// The named ops, whose bodies are implied.
func.func @products_and_windows(%b1: tensor<?xi8>, %b2: tensor<?x?xi8>, %b3: tensor<?x?x?xi8>, %b4: tensor<?x?x?x?xi8>, %b5: tensor<?x?x?x?x?xi8>, %f0: tensor<f32>, %f1: tensor<?xf32>, %f2: tensor<?x?xf32>, %f3: tensor<?x?x?xf32>, %f4: tensor<?x?x?x?xf32>, %f5: tensor<?x?x?x?x?xf32>, %f6: tensor<?x?x?x?x?x?xf32>, %w2: tensor<?x?xi32>, %w3: tensor<?x?x?xi32>, %w4: tensor<?x?x?x?xi32>, %w5: tensor<?x?x?x?x?xi32>, %z: i32) {
  %0 = linalg.quantized_matmul ins(%b2, %b2, %z, %z : tensor<?x?xi8>, tensor<?x?xi8>, i32, i32) outs(%w2 : tensor<?x?xi32>) -> tensor<?x?xi32>
  %1 = linalg.mmt4d ins(%f4, %f4 : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %2 = linalg.batch_mmt4d ins(%f5, %f5 : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %3 = linalg.quantized_batch_matmul ins(%b3, %b3, %z, %z : tensor<?x?x?xi8>, tensor<?x?x?xi8>, i32, i32) outs(%w3 : tensor<?x?x?xi32>) -> tensor<?x?x?xi32>
  %4 = linalg.matvec ins(%f2, %f1 : tensor<?x?xf32>, tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %5 = linalg.vecmat ins(%f1, %f2 : tensor<?xf32>, tensor<?x?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %6 = linalg.batch_matvec ins(%f3, %f2 : tensor<?x?x?xf32>, tensor<?x?xf32>) outs(%f2 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %7 = linalg.batch_vecmat ins(%f2, %f3 : tensor<?x?xf32>, tensor<?x?x?xf32>) outs(%f2 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %8 = linalg.dot ins(%f1, %f1 : tensor<?xf32>, tensor<?xf32>) outs(%f0 : tensor<f32>) -> tensor<f32>
  %9 = linalg.conv_1d ins(%f1, %f1 : tensor<?xf32>, tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %10 = linalg.conv_2d ins(%f2, %f2 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%f2 : tensor<?x?xf32>) -> tensor<?x?xf32>
  %11 = linalg.conv_3d ins(%f3, %f3 : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%f3 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %12 = linalg.conv_1d_nwc_wcf ins(%f3, %f3 : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%f3 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %13 = linalg.conv_1d_ncw_fcw ins(%f3, %f3 : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%f3 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %14 = linalg.conv_2d_nhwc_hwcf {dilations = dense<1> : tensor<2xi64>, strides = dense<2> : tensor<2xi64>} ins(%f4, %f4 : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %15 = linalg.conv_2d_nhwc_fhwc ins(%f4, %f4 : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %16 = linalg.conv_2d_nhwc_hwcf_q ins(%b4, %b4, %z, %z : tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, i32, i32) outs(%w4 : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  %17 = linalg.conv_2d_nhwc_fhwc_q ins(%b4, %b4, %z, %z : tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, i32, i32) outs(%w4 : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  %18 = linalg.conv_2d_nchw_fchw_q ins(%b4, %b4, %z, %z : tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, i32, i32) outs(%w4 : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  %19 = linalg.conv_2d_nchw_fchw ins(%f4, %f4 : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %20 = linalg.conv_2d_ngchw_fgchw ins(%f5, %f5 : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %21 = linalg.conv_2d_ngchw_gfchw ins(%f5, %f5 : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %22 = linalg.conv_2d_nhwgc_gfhwc ins(%f5, %f5 : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %23 = linalg.conv_2d_nhwgc_gfhwc_q ins(%b5, %b5, %z, %z : tensor<?x?x?x?x?xi8>, tensor<?x?x?x?x?xi8>, i32, i32) outs(%w5 : tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32>
  %24 = linalg.conv_2d_ngchw_gfchw_q ins(%b5, %b5, %z, %z : tensor<?x?x?x?x?xi8>, tensor<?x?x?x?x?xi8>, i32, i32) outs(%w5 : tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32>
  %25 = linalg.conv_3d_ndhwc_dhwcf ins(%f5, %f5 : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %26 = linalg.conv_3d_ndhwc_dhwcf_q ins(%b5, %b5, %z, %z : tensor<?x?x?x?x?xi8>, tensor<?x?x?x?x?xi8>, i32, i32) outs(%w5 : tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32>
  %27 = linalg.conv_3d_ncdhw_fcdhw ins(%f5, %f5 : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %28 = linalg.depthwise_conv_1d_nwc_wc ins(%f3, %f2 : tensor<?x?x?xf32>, tensor<?x?xf32>) outs(%f3 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %29 = linalg.depthwise_conv_1d_ncw_cw ins(%f3, %f2 : tensor<?x?x?xf32>, tensor<?x?xf32>) outs(%f3 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %30 = linalg.depthwise_conv_1d_nwc_wcm ins(%f3, %f3 : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %31 = linalg.depthwise_conv_2d_nhwc_hwc ins(%f4, %f3 : tensor<?x?x?x?xf32>, tensor<?x?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %32 = linalg.depthwise_conv_2d_nchw_chw ins(%f4, %f3 : tensor<?x?x?x?xf32>, tensor<?x?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %33 = linalg.depthwise_conv_2d_nhwc_hwc_q ins(%b4, %b3, %z, %z : tensor<?x?x?x?xi8>, tensor<?x?x?xi8>, i32, i32) outs(%w4 : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  %34 = linalg.depthwise_conv_2d_nhwc_hwcm ins(%f4, %f4 : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %35 = linalg.depthwise_conv_2d_nhwc_hwcm_q ins(%b4, %b4, %z, %z : tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, i32, i32) outs(%w5 : tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32>
  %36 = linalg.depthwise_conv_3d_ndhwc_dhwc ins(%f5, %f4 : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %37 = linalg.depthwise_conv_3d_ncdhw_cdhw ins(%f5, %f4 : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %38 = linalg.depthwise_conv_3d_ndhwc_dhwcm ins(%f5, %f5 : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%f6 : tensor<?x?x?x?x?x?xf32>) -> tensor<?x?x?x?x?x?xf32>
  %39 = linalg.pooling_nhwc_sum ins(%f4, %f2 : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %40 = linalg.pooling_nchw_sum ins(%f4, %f2 : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %41 = linalg.pooling_nhwc_max ins(%f4, %f2 : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %42 = linalg.pooling_nhwc_max_unsigned ins(%b4, %b2 : tensor<?x?x?x?xi8>, tensor<?x?xi8>) outs(%w4 : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  %43 = linalg.pooling_nchw_max ins(%f4, %f2 : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %44 = linalg.pooling_nhwc_min ins(%f4, %f2 : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%f4 : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  %45 = linalg.pooling_nhwc_min_unsigned ins(%b4, %b2 : tensor<?x?x?x?xi8>, tensor<?x?xi8>) outs(%w4 : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  %46 = linalg.pooling_nwc_sum ins(%f3, %f1 : tensor<?x?x?xf32>, tensor<?xf32>) outs(%f3 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %47 = linalg.pooling_ncw_sum ins(%f3, %f1 : tensor<?x?x?xf32>, tensor<?xf32>) outs(%f3 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %48 = linalg.pooling_nwc_max ins(%f3, %f1 : tensor<?x?x?xf32>, tensor<?xf32>) outs(%f3 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %49 = linalg.pooling_nwc_max_unsigned ins(%b3, %b1 : tensor<?x?x?xi8>, tensor<?xi8>) outs(%w3 : tensor<?x?x?xi32>) -> tensor<?x?x?xi32>
  %50 = linalg.pooling_ncw_max ins(%f3, %f1 : tensor<?x?x?xf32>, tensor<?xf32>) outs(%f3 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %51 = linalg.pooling_nwc_min ins(%f3, %f1 : tensor<?x?x?xf32>, tensor<?xf32>) outs(%f3 : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %52 = linalg.pooling_nwc_min_unsigned ins(%b3, %b1 : tensor<?x?x?xi8>, tensor<?xi8>) outs(%w3 : tensor<?x?x?xi32>) -> tensor<?x?x?xi32>
  %53 = linalg.pooling_ndhwc_sum ins(%f5, %f3 : tensor<?x?x?x?x?xf32>, tensor<?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %54 = linalg.pooling_ndhwc_max ins(%f5, %f3 : tensor<?x?x?x?x?xf32>, tensor<?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  %55 = linalg.pooling_ndhwc_min ins(%f5, %f3 : tensor<?x?x?x?x?xf32>, tensor<?x?x?xf32>) outs(%f5 : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return
}
func.func @elementwise(%f1: tensor<?xf32>, %w1: tensor<?xi32>) {
  %0 = linalg.exp ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %1 = linalg.log ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %2 = linalg.abs ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %3 = linalg.ceil ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %4 = linalg.floor ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %5 = linalg.negf ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %6 = linalg.reciprocal ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %7 = linalg.round ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %8 = linalg.sqrt ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %9 = linalg.rsqrt ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %10 = linalg.square ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %11 = linalg.tanh ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %12 = linalg.erf ins(%f1 : tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %13 = linalg.add ins(%f1, %f1 : tensor<?xf32>, tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %14 = linalg.sub ins(%f1, %f1 : tensor<?xf32>, tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %15 = linalg.mul ins(%f1, %f1 : tensor<?xf32>, tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %16 = linalg.div ins(%f1, %f1 : tensor<?xf32>, tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %17 = linalg.div_unsigned ins(%w1, %w1 : tensor<?xi32>, tensor<?xi32>) outs(%w1 : tensor<?xi32>) -> tensor<?xi32>
  %18 = linalg.max ins(%f1, %f1 : tensor<?xf32>, tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %19 = linalg.min ins(%f1, %f1 : tensor<?xf32>, tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  %20 = linalg.powf ins(%f1, %f1 : tensor<?xf32>, tensor<?xf32>) outs(%f1 : tensor<?xf32>) -> tensor<?xf32>
  return
}
func.func @element_types(%b: memref<4xi1>, %c: memref<4xi8>, %w: memref<4xi32>, %n: memref<4xindex>, %h: memref<4xf16>, %f: memref<4xf32>, %z: memref<4xcomplex<f32>>, %y: memref<4xcomplex<f64>>) {
  linalg.copy ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.copy ins(%c : memref<4xi8>) outs(%w : memref<4xi32>)
  linalg.copy ins(%w : memref<4xi32>) outs(%c : memref<4xi8>)
  linalg.copy ins(%n : memref<4xindex>) outs(%w : memref<4xi32>)
  linalg.copy ins(%w : memref<4xi32>) outs(%f : memref<4xf32>)
  linalg.copy ins(%f : memref<4xf32>) outs(%w : memref<4xi32>)
  linalg.copy ins(%h : memref<4xf16>) outs(%f : memref<4xf32>)
  linalg.copy ins(%f : memref<4xf32>) outs(%h : memref<4xf16>)
  linalg.copy ins(%f : memref<4xf32>) outs(%z : memref<4xcomplex<f32>>)
  linalg.copy ins(%c : memref<4xi8>) outs(%y : memref<4xcomplex<f64>>)
  linalg.copy ins(%z : memref<4xcomplex<f32>>) outs(%y : memref<4xcomplex<f64>>)
  linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%b : memref<4xi1>) outs(%w : memref<4xi32>)
  linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%w : memref<4xi32>) outs(%f : memref<4xf32>)
  linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%f : memref<4xf32>) outs(%w : memref<4xi32>)
  linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%c : memref<4xi8>) outs(%z : memref<4xcomplex<f32>>)
  linalg.add ins(%b, %b : memref<4xi1>, memref<4xi1>) outs(%b : memref<4xi1>)
  linalg.add ins(%w, %w : memref<4xi32>, memref<4xi32>) outs(%w : memref<4xi32>)
  linalg.add ins(%z, %z : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%z : memref<4xcomplex<f32>>)
  linalg.sub ins(%w, %w : memref<4xi32>, memref<4xi32>) outs(%w : memref<4xi32>)
  linalg.sub ins(%z, %z : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%z : memref<4xcomplex<f32>>)
  linalg.mul ins(%b, %b : memref<4xi1>, memref<4xi1>) outs(%b : memref<4xi1>)
  linalg.mul ins(%w, %w : memref<4xi32>, memref<4xi32>) outs(%w : memref<4xi32>)
  linalg.mul ins(%z, %z : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%z : memref<4xcomplex<f32>>)
  linalg.div ins(%w, %w : memref<4xi32>, memref<4xi32>) outs(%w : memref<4xi32>)
  linalg.div ins(%z, %z : memref<4xcomplex<f32>>, memref<4xcomplex<f32>>) outs(%z : memref<4xcomplex<f32>>)
  linalg.max ins(%b, %b : memref<4xi1>, memref<4xi1>) outs(%b : memref<4xi1>)
  linalg.max ins(%w, %w : memref<4xi32>, memref<4xi32>) outs(%w : memref<4xi32>)
  linalg.min ins(%w, %w : memref<4xi32>, memref<4xi32>) outs(%w : memref<4xi32>)
  linalg.select ins(%b, %f, %f : memref<4xi1>, memref<4xf32>, memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.elementwise kind=#linalg.elementwise_kind<square> ins(%f : memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.elementwise kind=#linalg.elementwise_kind<add> ins(%f, %f : memref<4xf32>, memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.elementwise kind=#linalg.elementwise_kind<max_signed> ins(%f, %f : memref<4xf32>, memref<4xf32>) outs(%f : memref<4xf32>)
  linalg.elementwise kind=#linalg.elementwise_kind<min_unsigned> ins(%w, %w : memref<4xi32>, memref<4xi32>) outs(%w : memref<4xi32>)
  linalg.elementwise kind=#linalg.elementwise_kind<select> ins(%b, %w, %w : memref<4xi1>, memref<4xi32>, memref<4xi32>) outs(%w : memref<4xi32>)
  return
}
