// Every result sees the arguments as they were, and a copy keeps every bit.
// each $T: i1 bf16 f32
tally.kernel @swap(%x: tensor<?x$T>, %y: tensor<?x$T>)
    -> (x: tensor<?x$T> in_place, y: tensor<?x$T> in_place, copy: tensor<?x$T>) {
  tally.return %y, %x, %x : tensor<?x$T>, tensor<?x$T>, tensor<?x$T>
}
