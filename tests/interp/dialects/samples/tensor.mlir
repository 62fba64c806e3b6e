func.func @tensor(%i: index, %x: f32, %t: tensor<4x8xf32>, %d: tensor<?xf32>, %shape: tensor<1xi32>, %at: tensor<3x1xindex>) {
  %0 = tensor.bitcast %t : tensor<4x8xf32> to tensor<4x8xi32>
  %1 = tensor.cast %t : tensor<4x8xf32> to tensor<*xf32>
  %2 = tensor.collapse_shape %t [[0, 1]] : tensor<4x8xf32> into tensor<32xf32>
  %3 = tensor.expand_shape %d [[0, 1]] output_shape [%i, 2] : tensor<?xf32> into tensor<?x2xf32>
  %4 = tensor.concat dim(1) %t, %t : (tensor<4x8xf32>, tensor<4x8xf32>) -> tensor<4x16xf32>
  %5 = tensor.dim {note} %d, %i : tensor<?xf32>
  %6 = tensor.empty() : tensor<2xf32>
  %7 = tensor.empty(%i, %i) : tensor<?x?xf32>
  %8 = tensor.extract %t[%i, %i] : tensor<4x8xf32>
  %9 = tensor.extract_slice %t[0, %i] [1, %i] [1, 2] : tensor<4x8xf32> to tensor<?xf32>
  %10 = tensor.insert_slice %d into %t[%i, 0] [1, %i] [1, 1] : tensor<?xf32> into tensor<4x8xf32>
  %11 = tensor.from_elements %x, %x : tensor<2xf32>
  %12 = tensor.from_elements : tensor<0xf32>
  %13 = tensor.gather %t[%at] gather_dims([0]) unique : (tensor<4x8xf32>, tensor<3x1xindex>) -> tensor<3x1x8xf32>
  %14 = tensor.scatter %13 into %t[%at] scatter_dims([0]) unique : (tensor<3x1x8xf32>, tensor<4x8xf32>, tensor<3x1xindex>) -> tensor<4x8xf32>
  %15 = tensor.generate %i {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } {note} : tensor<?xf32>
  %16 = tensor.insert %x into %d[%i] : tensor<?xf32>
  %17 = tensor.pad %d nofold low[1] high[%i] {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  %18 = tensor.rank %1 : tensor<*xf32>
  %19 = tensor.reshape %t(%shape) : (tensor<4x8xf32>, tensor<1xi32>) -> tensor<32xf32>
  %20 = tensor.splat %x : tensor<3xf32>
  %21 = tensor.splat %x[%i] : tensor<?xf32>
  return
}
