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
func.func @more(%i: index, %v: vector<4xf32>, %w: vector<2x4xf32>, %k: vector<4xi1>, %m: memref<8xf32>, %t: tensor<8xf32>, %at: vector<4xi32>, %s: vector<[4]xf32>) {
  %0 = vector.bitcast %v : vector<4xf32> to vector<8xi16>
  %1 = vector.create_mask %i : vector<4xi1>
  %2:2 = vector.deinterleave %v : vector<4xf32> -> vector<2xf32>
  %3 = vector.expandload %m[%i], %k, %v : memref<8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %4 = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  %5 = vector.gather %m[%i] [%at], %k, %v : memref<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %6 = vector.insert_strided_slice %v, %w {offsets = [1, 0], strides = [1]} : vector<4xf32> into vector<2x4xf32>
  %7 = vector.load %m[%i] {nontemporal = true} : memref<8xf32>, vector<4xf32>
  %8 = vector.scalable.extract %s[0] : vector<4xf32> from vector<[4]xf32>
  %9 = vector.scalable.insert %v, %s[0] : vector<4xf32> into vector<[4]xf32>
  %10:2 = vector.scan <add>, %w, %v {inclusive = true, reduction_dim = 0 : i64} : vector<2x4xf32>, vector<4xf32>
  %11 = vector.shape_cast %w : vector<2x4xf32> to vector<8xf32>
  %12 = vector.step : vector<4xindex>
  %13 = vector.type_cast %m : memref<8xf32> to memref<vector<8xf32>>
  %14 = vector.scatter %t[%i] [%at], %k, %v : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<8xf32>
  vector.scatter %m[%i] [%at], %k, %v : memref<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  vector.compressstore %m[%i], %k, %v : memref<8xf32>, vector<4xi1>, vector<4xf32>
  vector.maskedstore %m[%i], %k, %v : memref<8xf32>, vector<4xi1>, vector<4xf32>
  return
}
func.func @transfers_and_products(%m: memref<8x8xf32>, %t: tensor<8x8xf32>, %mv: memref<8x8xvector<4xf32>>, %i: index, %x: f32, %v: vector<4xf32>, %w: vector<4x4xf32>, %k: vector<4xi1>, %kk: vector<2x4xi1>, %s: vector<[4]xf32>, %m0: memref<f32>) {
  %0 = vector.transfer_read %m[%i, %i], %x : memref<8x8xf32>, vector<4xf32>
  %1 = vector.transfer_read %t[%i, %i], %x, %kk {in_bounds = [true, false], note, permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : tensor<8x8xf32>, vector<4x2xf32>
  %2 = vector.transfer_read %mv[%i, %i], %v : memref<8x8xvector<4xf32>>, vector<2x4xf32>
  %3 = vector.transfer_write %v, %t[%i, %i], %k : vector<4xf32>, tensor<8x8xf32>
  %4 = vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<add>} %v, %v, %x {note} : vector<4xf32>, vector<4xf32> into f32
  %5 = vector.outerproduct %v, %s : vector<4xf32>, vector<[4]xf32>
  %6 = vector.outerproduct %v, %x, %v {kind = #vector.kind<mul>} : vector<4xf32>, f32
  %7 = vector.mask %k, %v { vector.transfer_read %m[%i, %i], %x : memref<8x8xf32>, vector<4xf32> } {note} : vector<4xi1> -> vector<4xf32>
  vector.mask %k { vector.transfer_write %v, %m[%i, %i] : vector<4xf32>, memref<8x8xf32> } : vector<4xi1>
  %8 = vector.mask %k {
    vector.yield %v : vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  vector.mask %k {
    vector.yield
  } : vector<4xi1>
  %9 = vector.transfer_read %m0[], %x : memref<f32>, vector<f32>
  %10 = vector.transfer_read %m[%i, %i], %x, %k {in_bounds = [true], permutation_map = affine_map<(d0, d1) -> (d0)>} : memref<8x8xf32>, vector<4xf32>
  %11 = vector.mask %k { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  %12 = vector.transfer_read %m[%i, %i], %x, %k {in_bounds = [true, true], permutation_map = affine_map<(d0, d1) -> (0, d0)>} : memref<8x8xf32>, vector<2x4xf32>
  %13 = vector.transfer_read %m0[], %x {in_bounds = [true], permutation_map = affine_map<() -> (0)>} : memref<f32>, vector<1xf32>
  return
}
