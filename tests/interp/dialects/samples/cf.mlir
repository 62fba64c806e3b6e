func.func @cf(%c: i1, %i: i32, %x: f32) {
  cf.assert %c, "must \22hold\22"
  cf.cond_br %c, ^bb1(%i : i32), ^bb2
^bb1(%a: i32):
  cf.cond_br %c weights([1, 9]), ^bb2, ^bb3(%a, %x : i32, f32) {note}
^bb2:
  cf.br ^bb3(%i, %x : i32, f32)
^bb3(%b: i32, %y: f32):
  cf.switch %b : i32, [
    default: ^bb1(%b : i32),
    7: ^bb4,
    42: ^bb3(%i, %y : i32, f32)
  ]
^bb4:
  cf.switch %i : i32, [
    default: ^bb5
  ]
^bb5:
  cf.switch %c : i1, [
    default: ^bb6,
    1: ^bb2
  ] {note}
^bb6:
  cf.br ^bb2
}
