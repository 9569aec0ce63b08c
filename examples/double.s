machine "tiny"

microcode "double"                  // s1: records, s2: input, s3: output
    { start s1 }
loop:
    { srf: ld s2, 0
      s2 = s2 + 4 }
    { alu: shl r0, 1 }              // for the record that the round before loaded
    { s3 = s3 + 4 }
    { srf.lo[0] <- alu @1
      s1 = s1 - 1
      if_positive s1, loop }
    { srf: st s3 - 8, 0, r0 @1 }
    { alu.a[0] <- srf.lo @0
      advance }
    { halt }
