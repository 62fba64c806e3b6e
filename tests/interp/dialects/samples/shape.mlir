func.func @shape(%s: !shape.shape, %z: !shape.size, %i: index, %e: tensor<?xindex>, %t: tensor<?xf32>, %w: !shape.witness, %c: i1, %v: !shape.value_shape) {
  %0 = shape.add %z, %i : !shape.size, index -> !shape.size
  %1 = shape.div %z, %i : !shape.size, index -> !shape.size
  %2 = shape.mul %z, %i : !shape.size, index -> !shape.size
  %3 = shape.any %s, %s : !shape.shape, !shape.shape -> !shape.shape
  %4 = shape.broadcast %s, %s : !shape.shape, !shape.shape -> !shape.shape
  %5 = shape.concat %s, %s : !shape.shape, !shape.shape -> !shape.shape
  %6 = shape.max %s, %s : !shape.shape, !shape.shape -> !shape.shape
  %7 = shape.min %s, %s : !shape.shape, !shape.shape -> !shape.shape
  %8 = shape.meet %s, %s : !shape.shape, !shape.shape -> !shape.shape
  %9 = shape.cstr_broadcastable %s, %e : !shape.shape, tensor<?xindex>
  %10 = shape.cstr_eq %s, %e : !shape.shape, tensor<?xindex>
  %11 = shape.is_broadcastable %s, %e : !shape.shape, tensor<?xindex>
  %12 = shape.shape_eq %s, %e : !shape.shape, tensor<?xindex>
  %13 = shape.meet %z, %z, error = "differ" : !shape.size, !shape.size -> !shape.size
  %14 = shape.assuming_all %w, %w
  %15 = shape.assuming %w -> (index) {
    shape.assuming_yield %i : index
  } {note}
  shape.assuming %w {
  }
  %16 = shape.const_shape {note} [1, 2] : !shape.shape
  %17 = shape.const_shape [3, 3] : tensor<2xindex>
  %18 = shape.const_shape [] : tensor<0xindex>
  %19 = shape.const_size 3
  %20 = shape.const_witness true
  %21 = shape.cstr_require %c, "must hold"
  %22 = "shape.debug_print"(%s) : (!shape.shape) -> !shape.shape
  %23 = shape.dim %t, %i : tensor<?xf32>, index -> index
  %24 = shape.from_extent_tensor %e : tensor<?xindex>
  %25 = shape.from_extents %i, %z : index, !shape.size
  %26 = shape.get_extent %s, %z : !shape.shape, !shape.size -> !shape.size
  %27 = shape.index_to_size %i
  %28 = shape.num_elements %e : tensor<?xindex> -> index
  %29 = shape.rank %s : !shape.shape -> !shape.size
  %30 = shape.reduce(%s, %z) : !shape.shape -> !shape.size {
  ^bb0(%axis: index, %extent: !shape.size, %sum: !shape.size):
    shape.yield %sum : !shape.size
  }
  %31 = shape.shape_of %t : tensor<?xf32> -> tensor<1xindex>
  %32 = shape.size_to_index %z : !shape.size
  %33:2 = "shape.split_at"(%s, %i) : (!shape.shape, index) -> (!shape.shape, !shape.shape)
  %34 = shape.to_extent_tensor %s : !shape.shape -> tensor<?xindex>
  %35 = shape.value_as_shape %e : tensor<?xindex> -> !shape.shape
  %36 = shape.value_of %v : tensor<?xf32>
  %37 = shape.with_shape %t, %s : tensor<?xf32>, !shape.shape
  return
}
shape.function_library @library attributes {note} {
  func private @same(%v: !shape.value_shape) -> !shape.shape {
    %0 = shape_of %v : !shape.value_shape -> !shape.shape
    return %0 : !shape.shape
  }
} mapping {toy.op = @same}
