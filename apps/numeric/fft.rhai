//! Fourier transforms of a batch of complex `f32` signals
//! --in signal=F.npy (complex, or pairs of numbers; default: three tones in noise)   --set size=1024
//! --out spectrum=F.npy   --out plot=F.svg (of the first)

import "line_plot.rhai" as plot;

fn tones(size, count) {
    let numbers = random(2 * size * count, -0.5, 0.5);
    for i in 0..size {
        for tone in [[0.05, 1.0], [0.3, 0.5], [0.72, 0.25]] {
            let angle = 2.0 * PI() * round(tone[0] * size) * i / size;
            numbers[2 * i] += tone[1] * cos(angle);
            numbers[2 * i + 1] += tone[1] * sin(angle);
        }
    }
    numbers
}

let size = setting("size", 1024);
let signal = input("signal");
let spectrum = output("spectrum");
let picture = output("plot");

if size !in 4..=16384 || (size & (size - 1)) != 0 {
    refuse(`size is ${size}, and must be a power of two from 4 to 16,384`);
}
let result = run("fft.flow", #{ SIZE: size, signal: signal ?? tones(size, 4) }).outputs.spectrum;

spectrum.write(result);
let decibels = [];
for bin in 0..min(size, result.len) {
    let value = result[bin];
    decibels.push(20.0 * log(max(hypot(value[0], value[1]), 1e-6)));
}
picture.write(plot::draw([["spectrum", decibels]], "frequency over sample rate", 1, "size (dB)"));
