// Dialects of which only the ops with an assembly format are read.
func.func @vector(%i: index, %x: f32, %v: vector<4xf32>, %w: vector<2x4xf32>, %k: vector<4xi1>, %m: memref<8xf32>) {
  %0 = vector.broadcast %x : f32 to vector<4xf32>
  %1 = vector.extract %w[1, %i] : f32 from vector<2x4xf32>
  %2 = vector.insert %v, %w [0] : vector<4xf32> into vector<2x4xf32>
  %3 = vector.reduction <add>, %v, %x fastmath<reassoc> : vector<4xf32> into f32
  %4 = vector.reduction <maxnumf>, %v : vector<4xf32> into f32
  %5 = vector.multi_reduction <mul>, %w, %v [0] : vector<2x4xf32> to vector<4xf32>
  %6 = vector.transpose %w, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %7 = vector.fma %v, %v, %v : vector<4xf32>
  %8:4 = vector.to_elements %v : vector<4xf32>
  %9 = vector.from_elements %x, %x : vector<2xf32>
  %10 = vector.constant_mask [3] : vector<4xi1>
  %11 = vector.maskedload %m[%i], %k, %v : memref<8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %12 = vector.interleave %v, %v : vector<4xf32> -> vector<8xf32>
  %13 = vector.shuffle %v, %v [0, 7, 3] : vector<4xf32>, vector<4xf32>
  %14 = vector.vscale
  vector.store %v, %m[%i] : memref<8xf32>, vector<4xf32>
  vector.print %x : f32 punctuation <comma>
  vector.print str "done"
  return
}
func.func @linalg_and_tosa(%t: tensor<4x8xf32>, %p: tensor<2x8x2xf32>) {
  %0 = linalg.softmax dimension(1) ins(%t : tensor<4x8xf32>) outs(%t : tensor<4x8xf32>) -> tensor<4x8xf32>
  %1 = linalg.pack %t outer_dims_perm = [0, 1] inner_dims_pos = [0] inner_tiles = [2] into %p : tensor<4x8xf32> -> tensor<2x8x2xf32>
  %2 = tosa.add %t, %t : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x8xf32>
  %3 = tosa.transpose %t {perms = array<i32: 1, 0>} : (tensor<4x8xf32>) -> tensor<8x4xf32>
  return
}
