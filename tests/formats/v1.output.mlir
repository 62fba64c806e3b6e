func.func @f(%x: f32) {
  %0 = arith.constant 100 : i8
  %1 = arith.constant -56 : i8
  "toy.new"(%x, %0, %1) {tag = [1, {k}]} : (f32, i8, i8) -> ()
  %v1 = arith.negf %x : f32
  %3, %v0 = "toy.sincos"(%x, %v1) : (f32, f32) -> (f32, f32)
  "toy.use"(%3, %v0) : (f32, f32) -> ()
  return
}
