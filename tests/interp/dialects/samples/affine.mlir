func.func @affine(%m: memref<8x8xf32>, %n: index, %k: index, %x: f32, %tag: memref<1xi32>, %f: memref<8xf32, 1>) {
  %0 = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%n)[%k] {note}
  %1 = affine.min affine_map<()[s0] -> (4, s0)>()[%k] {note}
  %2 = affine.for %i = max affine_map<(d0)[s0] -> (d0, s0)>(%n)[%k] to %k step 2 iter_args(%a = %x) -> (f32) {
    %l = affine.load %m[%i + symbol(%k) * 2, %i + %n] {note} : memref<8x8xf32>
    %l2 = affine.load %m[symbol(%k), symbol(%k)] : memref<8x8xf32>
    affine.store %l, %m[%n + %i, -%i + 3] : memref<8x8xf32>
    affine.prefetch %m[%i, 0], read, locality<3>, data {note} : memref<8x8xf32>
    %v = affine.vector_load %m[%i, 0] : memref<8x8xf32>, vector<4xf32>
    affine.vector_store %v, %m[%i floordiv 2, %i mod 4] : memref<8x8xf32>, vector<4xf32>
    affine.dma_start %f[%i], %m[0, %i ceildiv symbol(%k)], %tag[0], %n : memref<8xf32, 1>, memref<8x8xf32>, memref<1xi32>
    affine.dma_start %m[%i, 0], %f[%i + 1], %tag[0], %n, %k, %n : memref<8x8xf32>, memref<8xf32, 1>, memref<1xi32>
    affine.dma_wait %tag[0], %n : memref<1xi32>
    affine.yield %l : f32
  } {note}
  %most = affine.max affine_map<(d0) -> (d0, 0)>(%n)
  affine.for %i = affine_map<(d0) -> (d0 * 2)>(%n) to min affine_map<()[s0] -> (s0, 8)>()[%k] {
  }
  affine.if affine_set<(d0) : (d0 == 0)>(%n) {
  }
  affine.for %i loc("counter") = -1 to 4 {
  }
  affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0)>(%n)[%k] {
  } else {
  } {note}
  %3 = affine.if affine_set<() : (1 == 0)>() -> (f32) {
    affine.yield %x : f32
  } else {
    affine.yield %x : f32
  }
  %4 = affine.parallel (%i, %j) = (max(%n, 0, %k * 2), %k) to (min(%k + %n, 8), symbol(%n) * 2) step (2, 1) reduce ("addf") -> (f32) {
    affine.yield %x : f32
  } {note}
  affine.parallel () = () to () {
  }
  affine.parallel (%i, %j) = (%k, %k + %n) to (%k * 2, %n - %k) {
  }
  %5:2 = affine.delinearize_index %n into (%k, 4) : index, index
  %6 = affine.linearize_index disjoint [%n, %k] by (4) : index
  %7 = affine.linearize_index [%n, %k] by (%k, 4) {note} : index
  return
}
