use std::{fs, path::Path};

use flow_data::{Media, Number, Outputs, Stream};
use flow_lang::{Record, Scalar, Scalar::*, Type};

fn decode(name: &str, contents: impl AsRef<[u8]>, ty: impl Into<Type>) -> Result<Stream, String> {
    Stream::decode(Path::new(name), contents.as_ref(), &ty.into()).map_err(|error| error.to_string())
}

fn integers(stream: &Stream) -> Vec<i128> {
    stream.numbers().map(|number| number.integer().unwrap()).collect()
}

fn stream(ty: Type, values: &[i128]) -> Stream {
    let stream = Stream::from_numbers(&ty, values.iter().map(|&value| Number::Integer(value))).unwrap();
    Stream { media: Media { size: Some((2, 1)), rate: Some(8000), frame_rate: None }, ..stream }
}

fn padded() -> Type {
    let fields = [("tag", U8.into()), ("level", I32.into())];
    Type::Record(Record::new("Reading", fields.map(|(name, ty)| (name.to_owned(), ty))).into())
}

fn row(scalar: Scalar, len: usize) -> Type {
    Type::array(scalar.into(), len)
}

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

#[test]
fn each_format_gives_back_what_was_written() {
    for (names, original) in [
        ("a.csv a.npy a.wav a.bin", stream(padded(), &[1, -70_000, 255, 3])),
        ("a.csv a.npy a.wav a.PNG", stream(row(U16, 3), &[0, 1, 256, 65_535, 4, 5])),
        ("a.csv a.npy a.wav a.png a.y4m", stream(U8.into(), &[7, 250])),
        ("a.csv a.npy a.wav", stream(F32.into(), &[-3, 1 << 40])),
        ("a.csv a.npy a.wav a.bin", stream(row(I16, 2), &[])),
    ] {
        for name in names.split(' ') {
            let read = decode(name, original.encode(Path::new(name)).unwrap(), original.ty.clone());
            assert_eq!(read.unwrap().bytes, original.bytes, "{name} of {}", original.ty);
        }
    }
}

#[test]
fn every_form_of_y4m_is_read_or_refused() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/y4m");
    let luma = |form: &str| decode("v.y4m", fs::read(folder.join(format!("{form}.y4m"))).unwrap(), U8);
    let plain = luma("plain").unwrap();
    let same = "ffmpeg_420jpeg ffmpeg_420mpeg2 ffmpeg_420paldv c420 no_c_tag range_limited range_full \
                tags_reordered unknown_x_tag ntsc_rate interlaced_top interlace_unknown frame_parameters \
                mono c422 c444";
    same.split(' ').for_each(|form| assert_eq!(luma(form).unwrap().bytes, plain.bytes, "{form}"));
    for (form, size, sum) in [
        ("plain", (32, 16), 76_286),
        ("marker_in_pixels", (32, 16), 76_531),
        ("odd_35x17", (35, 17), 93_459),
        ("size_36x20", (36, 20), 114_218),
    ] {
        let video = luma(form).unwrap();
        assert_eq!((video.media.size, integers(&video).iter().sum()), (Some(size), sum), "{form}");
    }
    for (form, cause) in [
        ("bad_10bit", "bit depth"),
        ("bad_truncated", "frame 2 is truncated"),
        ("bad_zero_frames", "no frames"),
        ("bad_absurd_size", "2000000000x2000000000"),
        ("bad_zero_width", "invalid width"),
        ("bad_no_height", "missing the height"),
        ("bad_frame_marker", "frame 2 has no `FRAME` line"),
        ("bad_raw_yuv", "not a y4m file"),
    ] {
        assert!(luma(form).unwrap_err().contains(cause), "{form}");
    }
}

#[test]
fn csv_is_read_as_people_save_it() {
    for text in [
        "1,-2\n3,4",
        "\u{feff}tag,level\r\n1,-2\r\n\r\n3,4\r\n,\r\n",
        "Level;Tag\n\"-2\"; 1.0\n4e0;3\n",
        "note,level,tag\nfirst; cold,-2,1\n,4,3\n",
        "# readings\n1\t-2\n3\t4\n",
        "Gauge 7 in March\n\nas read\ntag,level\n1,-2\n3,4",
    ] {
        assert_eq!(integers(&decode("a.csv", text, padded()).unwrap()), [1, -2, 3, 4], "{text}");
    }
}

#[test]
fn npy_may_be_big_endian_in_fortran_order_and_of_a_wider_type() {
    let file = npy(
        "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3)}\n",
        &[0, 1, 0, 4, 0, 2, 0, 5, 0, 3, 0, 6],
    );
    assert_eq!(decode("a.npy", &file, row(U8, 3)).unwrap().bytes, [1, 2, 3, 4, 5, 6]);
    assert!(decode("a.npy", &file, row(U8, 2)).unwrap_err().contains("shape [2, 3] does not end in"));
    assert!(decode("a.npy", &file[..file.len() - 1], U8).unwrap_err().contains("11 bytes of data"));
}

#[test]
fn png_channels_change_only_where_nothing_is_lost() {
    let colour = stream(row(U8, 3), &[1, 2, 3, 4, 5, 6]).encode(Path::new("a.png")).unwrap();
    assert_eq!(decode("a.png", &colour, row(U8, 4)).unwrap().bytes, [1, 2, 3, 255, 4, 5, 6, 255]);
    assert!(decode("a.png", &colour, U8).unwrap_err().contains("3 channel(s)"));
}

#[test]
fn no_value_is_narrowed() {
    let double = npy("{'descr': '<f8', 'fortran_order': False, 'shape': (1,)}\n", &0.1f64.to_le_bytes());
    for (read, message) in [
        (
            decode("a.npy", double, F32),
            "a.npy: record 0: the type `f32` cannot hold 0.1 exactly: save the data as 32-bit floats",
        ),
        (decode("a.csv", "1\r\n\r\n256", U8), "a.csv: line 3, column 1: the type `u8` cannot hold 256"),
        (decode("a.csv", "1.5", I32), "a.csv: line 1, column 1: the type `i32` cannot hold 1.5"),
        (decode("a.csv", "1e39", F32), "a.csv: line 1, column 1: `1e39` is not a value of type `f32`"),
        (decode("a.csv", "1,5", F32), "a.csv: line 1 has 2 value(s), where 1 make a row of `f32`"),
        (decode("a.csv", "1\n#N/A", U8), "a.csv: line 2, column 1: `#N/A` is not a value of type `u8`"),
        (
            decode("a.csv", "1;7.000", padded()),
            "a.csv: line 1, column 2: the point in `7.000` may mark thousands or decimals: write it without one",
        ),
        (decode("a.bin", [0, 2], Bool), "a.bin: record 1: the type `bool` cannot hold 2"),
        (
            decode("a.bin", [0; 3], I16),
            "a.bin: 3 bytes are not whole `i16` records of 2 bytes: 1 are left over",
        ),
    ] {
        assert_eq!(read.unwrap_err(), message);
    }
    assert!(stream(I16.into(), &[0, -1]).encode(Path::new("a.png")).is_err());
}

#[test]
fn outputs_appear_together_and_spare_the_inputs() {
    let folder = tempfile::tempdir().unwrap();
    let [input, first, inner] = ["input", "first", "inner"].map(|name| folder.path().join(name));
    fs::write(&input, "precious").unwrap();
    fs::create_dir(&inner).unwrap();

    let mut outputs = Outputs::default();
    outputs.protect(&input);
    assert!(outputs.add(&inner.join("../input"), "new").unwrap_err().problem.contains("also an input"));
    outputs.add(&first, "1").unwrap();
    assert!(outputs.add(&first, "again").unwrap_err().problem.contains("two outputs"));
    outputs.add(&inner.join("second"), "2").unwrap();
    fs::remove_dir(&inner).unwrap();
    assert!(outputs.commit().is_err());
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "only the input is left");
}
