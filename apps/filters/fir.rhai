//! A filter with a finite impulse response, on 16-bit sound
//! --in sound=F.wav (default: a rising tone)   --out filtered=F.wav   --out plot=F.svg
//! --set taps=32   --set cutoff=0.1 (a low pass; of the sample rate)   or --in taps=F.csv (fractions of 32768, one a row)

import "line_plot.rhai" as plot;

// A sinc under Hamming's window, with a gain of 1.
fn low_pass(count, cutoff) {
    let taps = [];
    for i in 0..count {
        let time = i - (count - 1) / 2.0;
        let sinc = if time == 0.0 { 2.0 * cutoff } else { sin(2.0 * PI() * cutoff * time) / (PI() * time) };
        taps.push(sinc * (0.54 + 0.46 * cos(2.0 * PI() * time / count)));
    }
    let gain = taps.reduce(|sum, tap| sum + tap, 0.0);
    taps.map(|tap| round(32767.0 * tap / gain).to_int())
}

// From silence to a quarter of the sample rate.
fn rising_tone(count) {
    let samples = [];
    for i in 0..count {
        samples.push(round(20000.0 * sin(PI() * i * i / (4.0 * count))).to_int());
    }
    stream("i16", samples)
}

let count = setting("taps", 32);
let cutoff = setting("cutoff", 0.1);
let taps = input("taps");
let sound = input("sound");
let filtered = output("filtered");
let picture = output("plot");

if count !in 1..=1024 || !(cutoff > 0.0 && cutoff <= 0.5) {
    refuse("taps must be from 1 to 1,024, and cutoff above 0 and at most 0.5");
}
let taps = if taps == () { low_pass(count, cutoff) } else { taps.read("i16").to_array() };
let channels = if sound == () { 1 } else { sound.channels() };
let arguments = #{ TAPS: taps.len, CHANNELS: channels, taps: taps, sound: sound ?? rising_tone(16000) };
let result = run("fir.flow", arguments).outputs.filtered;

filtered.write(result);
let shown = result.slice(0..min(result.len, 100000));
let first_channel = shown.to_array().filter(|sample, at| at % channels == 0);
picture.write(plot::draw([["filtered", first_channel]], "sample", shown.len, "amplitude"));
