func.func @main(%x: f32) -> (f32, f32) {
  %0 = "toy.const"() {value = 3} : () -> f32
  %1 = "toy.mul"(%0, %x) : (f32, f32) -> f32
  %2 = "toy.cast"(%1) : (f32) -> f32
  %3 = "toy.new"(%x) {scale = 3 : i64} : (f32) -> f32
  %5 = "toy.new"(%x) {scale = 1 : i64} : (f32) -> f32
  return %3, %5 : f32, f32
}
