// The quality figures of a video coder, worked out on the host.

// `source` and `decoded` are one plane of a clip each. PSNR and SSIM are means over the frames, and a frame without
// error counts as 100 dB. `blur` is the decoded edge energy over the source's: below 1, detail was lost.
fn measure(source, decoded, width, height) {
    let arguments = #{ width: width, height: height, source: source, decoded: decoded };
    let frames = run("video_quality.flow", arguments, #{ engine: "host" }).outputs.frames;
    let total = #{ psnr: 0.0, ssim: 0.0, mse: 0.0, mae: 0.0, source_edges: 0.0, decoded_edges: 0.0 };
    for index in 0..frames.len {
        let frame = frames[index];
        frame.psnr = if frame.mse > 0.0 { 10.0 * log(255.0 * 255.0 / frame.mse) } else { 100.0 };
        for key in total.keys() {
            total[key] += frame[key] / frames.len;
        }
    }
    let edges = [total.remove("decoded_edges"), total.remove("source_edges")];
    total.blur = if edges[0] == edges[1] { 1.0 } else { edges[0] / edges[1] };
    total
}

// As one line for a person.
fn summary(quality) {
    let fixed = |value, digits| round(value * 10.0 ** digits) / 10.0 ** digits;
    `PSNR ${fixed.call(quality.psnr, 2)} dB, SSIM ${fixed.call(quality.ssim, 4)}, MSE ${fixed.call(quality.mse, 2)}, ` +
        `MAE ${fixed.call(quality.mae, 2)}, blur ratio ${fixed.call(quality.blur, 3)}`
}
