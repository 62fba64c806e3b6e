memref.global @external : memref<2xf32>
memref.global "private" @blank : memref<i32> = uninitialized
memref.global "public" constant @"a table" : memref<2xi8> = dense<[1, 2]> {alignment = 64 : i64}
func.func @memref(%i: index, %x: f32, %m: memref<4x8xf32>, %d: memref<?xf32>, %bytes: memref<64xi8>, %shape: memref<1xi32>) {
  %0 = memref.alloc() {alignment = 16 : i64} : memref<4x8xf32, 1>
  %1 = memref.alloc(%i)[%i] : memref<?xf32, affine_map<(d0)[s0] -> (d0 + s0)>>
  %2 = memref.alloca(%i) : memref<?xf32>
  memref.alloca_scope {
  }
  %3 = memref.alloca_scope -> (f32) {
    memref.alloca_scope.return %x : f32
  } {note}
  %4 = memref.assume_alignment %m, 16 : memref<4x8xf32>
  %5 = memref.atomic_rmw addf %x, %d[%i] : (f32, memref<?xf32>) -> f32
  %6 = memref.generic_atomic_rmw %d[%i] : memref<?xf32> {
  ^bb0(%old: f32):
    memref.atomic_yield %old : f32
  } {note}
  %7 = memref.cast %m : memref<4x8xf32> to memref<*xf32>
  %8 = memref.collapse_shape %m [[0, 1]] : memref<4x8xf32> into memref<32xf32>
  %9 = memref.expand_shape %d [[0, 1]] output_shape [%i, 2] : memref<?xf32> into memref<?x2xf32>
  memref.copy %d, %2 : memref<?xf32> to memref<?xf32>
  memref.dealloc %0 : memref<4x8xf32, 1>
  %10 = memref.dim %d, %i : memref<?xf32>
  %11:2 = memref.distinct_objects %m, %d : memref<4x8xf32>, memref<?xf32>
  memref.dma_start %m[%i, %i], %0[%i, %i], %i, %shape[%i] : memref<4x8xf32>, memref<4x8xf32, 1>, memref<1xi32>
  memref.dma_start %d[%i], %0[%i, %i], %10, %shape[%i], %i, %10 : memref<?xf32>, memref<4x8xf32, 1>, memref<1xi32>
  memref.dma_wait %shape[%i], %i : memref<1xi32>
  %12 = memref.extract_aligned_pointer_as_index %m : memref<4x8xf32> -> index
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %m : memref<4x8xf32> -> memref<f32>, index, index, index, index, index
  %13 = memref.get_global @blank : memref<i32>
  %14 = memref.load %13[] : memref<i32>
  %15 = memref.load %m[%i, %i] {nontemporal = true} : memref<4x8xf32>
  memref.store %x, %d[%i] : memref<?xf32>
  %16 = memref.memory_space_cast %m : memref<4x8xf32> to memref<4x8xf32, 2>
  memref.prefetch %d[%i], write, locality<3>, data : memref<?xf32>
  memref.prefetch %m[%i, %i], read, locality<0>, instr : memref<4x8xf32>
  %17 = memref.rank %7 : memref<*xf32>
  %18 = memref.realloc %d(%i) : memref<?xf32> to memref<?xf32>
  %19 = memref.realloc %d : memref<?xf32> to memref<4xf32>
  %20 = memref.reinterpret_cast %m to offset: [%i], sizes: [2], strides: [1] : memref<4x8xf32> to memref<2xf32, strided<[1], offset: ?>>
  %21 = memref.reshape %m(%shape) : (memref<4x8xf32>, memref<1xi32>) -> memref<32xf32>
  %22 = memref.subview %m[%i, 0] [1, 8] [1, 1] : memref<4x8xf32> to memref<8xf32, strided<[1], offset: ?>>
  %23 = memref.transpose %m (d0, d1) -> (d1, d0) {note} : memref<4x8xf32> to memref<8x4xf32, strided<[1, 8]>>
  %24 = memref.view %bytes[%i][%i] : memref<64xi8> to memref<?xf32>
  return
}
