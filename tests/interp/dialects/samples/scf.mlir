func.func @loops(%lo: index, %hi: index, %n: i32, %x: f32, %c: i1) {
  scf.for %i = %lo to %hi step %lo {
  }
  scf.for unsigned %i = %n to %n step %n : i32 {
    scf.yield {note}
  } {note}
  %0:2 = scf.for %i = %lo to %hi step %lo iter_args(%a = %x, %b = %n) -> (f32, i32) {
    scf.yield %a, %b : f32, i32
  }
  %1 = scf.while (%a = %n, %b = %x) : (i32, f32) -> f32 {
    scf.condition(%c) %b : f32
  } do {
  ^bb0(%d: f32):
    scf.yield %n, %d : i32, f32
  } attributes {note}
  scf.while : () -> () {
    scf.condition(%c)
  } do {
    scf.yield
  }
  return
}
func.func @choices(%c: i1, %k: index, %x: f32) {
  scf.if %c {
  }
  scf.if %c {
    %a = arith.negf %x : f32
  } else {
  } {note}
  %0 = scf.if %c -> (f32) {
    scf.yield %x : f32
  } else {
    scf.yield %x : f32
  }
  scf.index_switch %k
  default {
  }
  %1 = scf.index_switch %k {note} -> f32
  case -2 {
    scf.yield %x : f32
  }
  case 5 {
    scf.yield %x : f32
  }
  default {
    scf.yield %x : f32
  }
  scf.index_switch %k
  case 0 {
    scf.yield
  }
  default {
  }
  %2 = scf.execute_region -> f32 no_inline {
    cf.br ^bb1
  ^bb1:
    scf.yield %x : f32
  }
  scf.execute_region {
    scf.yield
  } {note}
  return
}
func.func @parallel(%lo: index, %hi: index, %x: f32, %t: tensor<8xf32>, %s: tensor<1xf32>) {
  scf.parallel (%i, %j) = (%lo, %lo) to (%hi, %hi) step (%lo, %hi) {
    scf.reduce
  }
  %0:2 = scf.parallel (%i) = (%lo) to (%hi) step (%lo) init (%x, %lo) -> (f32, index) {
    scf.reduce(%x, %i : f32, index) {
    ^bb0(%a: f32, %b: f32):
      scf.reduce.return %a : f32
    }, {
    ^bb0(%a: index, %b: index):
      scf.reduce.return %b : index
    }
  } {note}
  scf.forall (%i, %j) in (%hi, 4) {
  } {mapping = [#gpu.thread<x>, #gpu.thread<y>]}
  %1 = scf.forall (%i) = (%lo) to (8) step (2) shared_outs(%o = %t) -> (tensor<8xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %o[%i] [1] [1] : tensor<1xf32> into tensor<8xf32>
    }
  }
  %2 = scf.forall (%i) in (8) shared_outs(%o = %t) -> (tensor<8xf32>) {
    scf.forall.in_parallel {
    }
  }
  return
}
