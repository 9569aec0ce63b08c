//! The bundled applications.

use crate::workspace::Workspace;

#[test]
fn the_dct_passes_on_the_bundled_clip() {
    let report = Workspace::new().flow("run hevc_dct --json").exits(0).json();
    assert_eq!(report["status"], "pass");
    assert!(report["cycles_compared"].as_u64() >= report["cycles"].as_u64());
    let blocks = 3 * (176 / 8) * (144 / 8);
    assert_eq!(report["kernels"][0]["records"], blocks);
    assert!(report["memory_bytes"].as_u64() >= Some(blocks * (64 + 128)));
    assert!(report["kernels"][0]["ii"].as_u64() >= report["kernels"][0]["ii_bound"].as_u64());
    assert!(report["seconds"]["simulate"].as_f64() > Some(0.0));
}

#[test]
fn both_transforms_give_the_bits_of_x265() {
    let here = Workspace::new();
    for (pair, arguments) in [
        ("dct8", "hevc_dct --in residual=IN --out coeffs=found.i16"),
        ("dst4", "hevc_dct --set dst=true --in residual=IN --out coeffs=found.i16"),
        ("idct16", "hevc_idct --set size=16 --in coeffs=IN --out residual=found.i16"),
    ] {
        let [given, wanted] = ["in", "out"].map(|side| format!("{pair}.{side}.i16"));
        here.copy(&format!("scripts/golden/{given}")).copy(&format!("scripts/golden/{wanted}"));
        here.flow(&format!("run {}", arguments.replace("IN", &given))).exits(0).prints("pass:");
        assert!(here.bytes("found.i16") == here.bytes(&wanted), "{pair}");
    }
}

#[test]
fn a_video_is_cut_into_blocks_with_its_edges_repeated() {
    let (width, height) = (19, 9);
    let luma = |frame: usize, x: usize, y: usize| (frame * 101 + x * x * 7 + y * 29) as u8;
    let mut video = format!("YUV4MPEG2 W{width} H{height} Cmono\n").into_bytes();
    let mut residual = Vec::new();
    for frame in 0..2 {
        video.extend(b"FRAME\n");
        video.extend((0..width * height).map(|at| luma(frame, at % width, at / width)));
        for (row, column, y, x) in itertools::iproduct!(0..2, 0..3, 0..8, 0..8) {
            let sample = luma(frame, (8 * column + x).min(width - 1), (8 * row + y).min(height - 1));
            residual.extend((i16::from(sample) - 128).to_le_bytes());
        }
    }
    let here = Workspace::new();
    here.write("clip.y4m", video).write("blocks.i16", residual);
    here.flow("run hevc_dct --in video=clip.y4m --out coeffs=a.i16").exits(0);
    here.flow("run hevc_dct --in residual=blocks.i16 --out coeffs=b.i16").exits(0);
    assert_eq!(here.samples("a.i16").len(), 12 * 64);
    assert_eq!(here.samples("a.i16"), here.samples("b.i16"));
}

#[test]
fn the_inverse_restores_the_bundled_clip() {
    let here = Workspace::new();
    here.copy("apps/clips/bunny_qcif.y4m").flow("run hevc_idct --out residual=back.i16").exits(0);
    let clip = here.bytes("bunny_qcif.y4m");
    let luma = &clip[clip.windows(6).position(|bytes| bytes == b"FRAME\n").unwrap() + 6..];
    for (at, restored) in here.samples("back.i16")[..176 * 144].iter().enumerate() {
        let (x, y) = (at / 64 % 22 * 8 + at % 8, at / 64 / 22 * 8 + at / 8 % 8);
        assert!((restored + 128).abs_diff(luma[176 * y + x].into()) <= 1, "pixel {x}, {y}");
    }
}

#[test]
fn a_copy_of_an_application_runs_the_same() {
    let here = Workspace::new();
    here.copy("apps/hevc/hevc_dct.rhai").copy("apps/hevc/hevc_dct.flow");
    here.flow("run hevc_dct.rhai --rtl none --out coeffs=copy.i16").exits(0);
    here.flow("run hevc_dct --rtl none --out coeffs=bundled.i16").exits(0);
    assert!(here.bytes("copy.i16") == here.bytes("bundled.i16"));
}
