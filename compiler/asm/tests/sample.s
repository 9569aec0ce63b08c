machine "small" hash 0x4ca937a1

controller
L16:
    load D23
    jumpz L21
    host job
    send kernel
    jump L16
L21:
    push -0x12345
    halt
D23:
    word 0x00000000, 0x00000101

microcode "kernel"
L0:
    { alu0: add r3, s2 - 4                                   // 0
      mul: dot2 r1, r2
      srf: st s3 + 8, 0, r0 @2
      mul.acc[3] <- mul via short @1
      srf.lo[0] <- srf.hi
      s1 = 0x10000
      advance
      if_positive s1, L0 }
    { }                                                      // 1
    { jump +7 }                                              // 2

data "table"
    word 0x00000001
    byte 2, 3

manifest
    `{"a": 1}`
