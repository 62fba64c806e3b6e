func.func @main(%x: f32) -> (f32, f32) {
  %0 = "toy.const"() {value = 3} : () -> f32
  %1 = "toy.mul"(%0, %x) : (f32, f32) -> f32
  %2 = "toy.cast"(%1) : (f32) -> f32
  %3 = "toy.exp"(%2) : (f32) -> f32
  %4 = "toy.map"(%x) ({
  ^bb0(%item: f32):
    "toy.yield"(%item) : (f32) -> ()
  }) : (f32) -> f32
  %5 = "toy.exp"(%4) : (f32) -> f32
  return %3, %5 : f32, f32
}
