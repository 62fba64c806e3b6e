func.func @products(%a: tensor<4x4xf32>, %b: tensor<2x4x4xf32>, %v: tensor<4xf32>, %c: tensor<4x4xi8>, %w: tensor<4x4xi32>, %m: memref<4x4xf32>) {
  %0 = linalg.matmul ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>] {cast = #linalg.type_fn<cast_unsigned>, note} ins(%c, %c : tensor<4x4xi8>, tensor<4x4xi8>) outs(%w : tensor<4x4xi32>) -> tensor<4x4xi32>
  %2 = linalg.batch_matmul ins(%b, %b : tensor<2x4x4xf32>, tensor<2x4x4xf32>) outs(%b : tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  %3 = linalg.batch_reduce_matmul ins(%b, %b : tensor<2x4x4xf32>, tensor<2x4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %4 = linalg.contract indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d1)>] ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %5 = linalg.elementwise kind=#linalg.elementwise_kind<mul> indexing_maps = [affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>] ins(%v, %a : tensor<4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  linalg.matmul ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}
func.func @bodies(%a: tensor<4x4xf32>, %v: tensor<4xf32>, %x: f32, %m: memref<4xf32>) {
  %0 = linalg.generic {doc = "twice", indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> ()>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"]} ins(%a, %x : tensor<4x4xf32>, f32) outs(%v : tensor<4xf32>) attrs = {note} {
  ^bb0(%in: f32, %scale: f32, %out: f32):
    %row = linalg.index 0 : index
    %sum = arith.addf %in, %out : f32
    linalg.yield %sum {note} : f32
  } -> tensor<4xf32>
  %1:2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} outs(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) {
  ^bb0(%p: f32, %q: f32):
    linalg.yield %q, %p : f32, f32
  } -> (tensor<4x4xf32>, tensor<4x4xf32>)
  %2 = linalg.map { arith.subf {fastmath = #arith.fastmath<fast>} } ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) {note}
  %3 = linalg.map ins(%a : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>)
    (%in: f32, %init: f32) {
      %sum = arith.addf %in, %x : f32
      linalg.yield %sum : f32
    }
  %4 = linalg.reduce { arith.subf } ins(%a : tensor<4x4xf32>) outs(%v : tensor<4xf32>) dimensions = [1]
  %5 = linalg.reduce ins(%a : tensor<4x4xf32>) outs(%v : tensor<4xf32>) dimensions = [0]
    (%in: f32, %init: f32) {
      %rest = arith.subf %in, %init : f32
      linalg.yield %rest : f32
    }
  %6:2 = linalg.reduce ins(%a, %a : tensor<4x4xf32>, tensor<4x4xf32>) outs(%v, %v : tensor<4xf32>, tensor<4xf32>) dimensions = [0] {note}
    (%p: f32, %q: f32, %r: f32, %s: f32) {
      linalg.yield %p, %s : f32, f32
    }
  linalg.map { math.exp } ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
  return
}
func.func @moves(%a: tensor<4x4xf32>, %v: tensor<4xf32>, %p: tensor<2x4x2xf32>, %x: f32, %d: f64, %seed: i32, %i: index, %q: tensor<?x4x?xf32>) {
  %0 = linalg.fill ins(%x : f32) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %1 = linalg.fill_rng_2d ins(%d, %d, %seed : f64, f64, i32) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %2 = linalg.transpose ins(%a : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) permutation = [1, 0] {note}
  %3 = linalg.broadcast ins(%v : tensor<4xf32>) outs(%a : tensor<4x4xf32>) dimensions = [1]
  %4 = linalg.softmax dimension(1) ins(%a : tensor<4x4xf32>) outs(%a : tensor<4x4xf32>) -> tensor<4x4xf32>
  %5 = linalg.pack %a outer_dims_perm = [0, 1] inner_dims_pos = [0] inner_tiles = [2] into %p : tensor<4x4xf32> -> tensor<2x4x2xf32>
  %6 = linalg.pack %a padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [%i] into %q : tensor<4x4xf32> -> tensor<?x4x?xf32>
  %7 = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %a : tensor<2x4x2xf32> -> tensor<4x4xf32>
  return
}
func.func @winograd(%filter: tensor<2x3x3x5xf32>, %taps: tensor<6x6x5x2xf32>, %image: tensor<2x6x6x5xf32>, %tiles: tensor<6x6x1x1x2x5xf32>, %out: tensor<2x4x4x5xf32>) {
  %0 = linalg.winograd_filter_transform fmr(F_4_3) ins(%filter : tensor<2x3x3x5xf32>) outs(%taps : tensor<6x6x5x2xf32>) -> tensor<6x6x5x2xf32>
  %1 = linalg.winograd_input_transform fmr(F_4_3) ins(%image : tensor<2x6x6x5xf32>) outs(%tiles : tensor<6x6x1x1x2x5xf32>) -> tensor<6x6x1x1x2x5xf32>
  %2 = linalg.winograd_output_transform fmr(F_4_3) ins(%tiles : tensor<6x6x1x1x2x5xf32>) outs(%out : tensor<2x4x4x5xf32>) -> tensor<2x4x4x5xf32>
  return
}
