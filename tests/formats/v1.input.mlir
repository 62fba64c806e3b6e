func.func @f(%x: f32) {
  %0 = arith.constant 100 : i8
  %1 = arith.addi %0, %0 : i8
  "toy.old"(%0, %1, %x) {mode = "a"} : (i8, i8, f32) -> ()
  %2 = "toy.old"() {mode = "b"} : () -> i1
  %3 = "toy.sin"(%x) : (f32) -> f32
  %4 = "toy.cos"(%x) : (f32) -> f32
  "toy.use"(%3, %4) : (f32, f32) -> ()
  return
}
