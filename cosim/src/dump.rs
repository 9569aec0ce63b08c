//! The pair of VCD files, `reference.vcd` and `rtl.vcd`, or two such files under another prefix.

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use flow_machine::Machine;
use flow_machine::probe::{PinIn, Probe, Stimulus};
use flow_waves::{Signal, Writer};
use tempfile::NamedTempFile;

use crate::Error;
use crate::lockstep::Subject;

/// Some consecutive cycles, as both sides saw them.
#[derive(Clone, Copy)]
pub struct Cycles<'a> {
    pub first: u64,
    pub stimuli: &'a [u32],
    pub reference: &'a [u32],
    pub rtl: &'a [u32],
    pub unknown: Option<&'a [u32]>,
}

/// The files get their names only when finished.
pub struct Dump {
    sides: Vec<(PathBuf, Writer<BufWriter<NamedTempFile>>)>,
    folder: PathBuf,
    probe: Probe,
}

impl Dump {
    /// With no RTL, there is only the reference's file.
    pub fn create(subject: &Subject, folder: &Path, prefix: &str, with_rtl: bool) -> Result<Dump, Error> {
        let mut dump =
            Dump { sides: Vec::new(), folder: folder.to_owned(), probe: Probe::of(subject.machine) };
        let signals = signals(subject.machine, &subject.signals, dump.probe.frame_words);
        for side in ["reference", "rtl"].into_iter().take(1 + usize::from(with_rtl)) {
            let file = std::fs::create_dir_all(folder).and_then(|()| readable_temp_file(folder));
            let writer = file.and_then(|file| Writer::new(BufWriter::new(file), "flow", &signals));
            dump.sides.push((
                folder.join(format!("{prefix}{side}.vcd")),
                writer.map_err(|error| failed(folder, error))?,
            ));
        }
        Ok(dump)
    }

    pub fn add(&mut self, cycles: Cycles) -> Result<(), Error> {
        let Probe { stimulus_words, frame_words, .. } = self.probe;
        for ((_, writer), (frames, unknown)) in
            self.sides.iter_mut().zip([(cycles.reference, None), (cycles.rtl, cycles.unknown)])
        {
            for (index, stimulus) in cycles.stimuli.chunks(stimulus_words).enumerate() {
                let row = |words: &[u32], inputs: &[u32]| {
                    [&words[index * frame_words..][..frame_words], inputs].concat()
                };
                let unknown = unknown.map(|unknown| row(unknown, &vec![0; stimulus_words]));
                let written =
                    writer.frame(cycles.first + index as u64, &row(frames, stimulus), unknown.as_deref());
                written.map_err(|error| failed(&self.folder, error))?;
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<PathBuf>, Error> {
        let finish = |(path, writer): (PathBuf, Writer<BufWriter<NamedTempFile>>)| {
            writer.finish()?.into_inner()?.persist(&path)?;
            Ok(path)
        };
        self.sides
            .into_iter()
            .map(finish)
            .collect::<Result<_, _>>()
            .map_err(|error| failed(&self.folder, error))
    }
}

fn readable_temp_file(folder: &Path) -> std::io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))
}

fn failed(folder: &Path, error: std::io::Error) -> Error {
    Error::Input(format!("cannot write VCD files in {}: {error}", folder.display()))
}

/// The compared signals, and then the inputs, which lie behind a frame of `frame_words`.
pub fn signals(
    machine: &Machine,
    compared: &[flow_rtlgen::probe::Signal],
    frame_words: usize,
) -> Vec<Signal> {
    let input = |path: &str, word: Stimulus, bit, width| Signal {
        path: path.into(),
        word: frame_words + word as usize,
        bit,
        width,
    };
    let pins = [
        ("host.aresetn", PinIn::Running),
        ("s_axil.awvalid", PinIn::HostWrites),
        ("s_axil.arvalid", PinIn::HostReads),
        ("m_axi.arready", PinIn::ReadAddressReady),
        ("m_axi.rvalid", PinIn::ReadValid),
        ("m_axi.rlast", PinIn::ReadLast),
        ("m_axi.rerror", PinIn::ReadError),
        ("m_axi.awready", PinIn::WriteAddressReady),
        ("m_axi.wready", PinIn::WriteReady),
        ("m_axi.bvalid", PinIn::AnswerValid),
        ("m_axi.berror", PinIn::AnswerError),
    ];
    let words = [
        input("s_axil.address", Stimulus::HostAddress, 0, 8),
        input("s_axil.wdata", Stimulus::HostData, 0, 32),
        input("m_axi.rdata", Stimulus::ReadData, 0, 8 * machine.bus_bytes),
    ];
    let compared = compared.iter().map(|signal| Signal {
        path: signal.name.clone(),
        word: signal.word,
        bit: signal.bit,
        width: signal.width,
    });
    compared.chain(pins.map(|(path, pin)| input(path, Stimulus::Pins, pin as u32, 1))).chain(words).collect()
}
