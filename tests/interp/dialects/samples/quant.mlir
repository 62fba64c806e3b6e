func.func @quant(%x: f32, %t: tensor<2xf32>) {
  %0 = quant.qcast %x : f32 to !quant.uniform<i8<-127:127>:f32, 5.000000e-01:3>
  %1 = quant.dcast %0 : !quant.uniform<i8<-127:127>:f32, 5.000000e-01:3> to f32
  %2 = quant.qcast %t : tensor<2xf32> to tensor<2x!quant.uniform<u8:f32:0, {2.000000e+00:1,3.000000e+00}>>
  %3 = quant.scast %2 : tensor<2x!quant.uniform<u8:f32:0, {2.000000e+00:1,3.000000e+00}>> to tensor<2xi8>
  return
}
