// The settings that both HEVC transforms take.

fn shape() {
    let dst = setting("dst", false);
    let size = setting("size", if dst { 4 } else { 8 });
    if size !in [4, 8, 16, 32] {
        refuse(`size is ${size}, but HEVC's blocks have size 4, 8, 16 or 32`);
    }
    if dst && size != 4 {
        refuse(`size is ${size}, but the sine transform (dst) has size 4 only`);
    }
    #{ size: size, dst: dst }
}
