//! The pair of VCD files, `reference.vcd` and `rtl.vcd`, or two such files under another prefix.

use std::io::BufWriter;
use std::path::{Path, PathBuf};

use flow_machine::Machine;
use flow_machine::probe::{PinIn, Probe, Stimulus};
use flow_tools::interrupt::{self, Delay};
use flow_waves::{Signal, Writer};
use tempfile::NamedTempFile;

use crate::Error;
use crate::lockstep::Subject;

/// The scope around all signals.
pub const TOP: &str = "flow";

/// Some consecutive cycles, as both sides saw them.
#[derive(Clone, Copy)]
pub struct Cycles<'a> {
    pub first: u64,
    pub stimuli: &'a [u32],
    pub reference: &'a [u32],
    pub rtl: &'a [u32],
    pub unknown: Option<&'a [u32]>,
}

/// The files get their names only when finished. After Ctrl-C they end at the cycle reached.
pub struct Dump {
    sides: Vec<(PathBuf, Writer<BufWriter<NamedTempFile>>)>,
    folder: PathBuf,
    probe: Probe,
    _delay: Delay,
}

impl Dump {
    /// With no RTL, there is only the reference's file.
    pub fn create(subject: &Subject, folder: &Path, prefix: &str, with_rtl: bool) -> Result<Dump, Error> {
        let (probe, _delay) = (Probe::of(subject.machine), Delay::begin());
        let mut dump = Dump { sides: Vec::new(), folder: folder.to_owned(), probe, _delay };
        let signals = signals(subject.machine, &subject.signals, dump.probe.frame_words);
        for side in ["reference", "rtl"].into_iter().take(1 + usize::from(with_rtl)) {
            let file = std::fs::create_dir_all(folder).and_then(|()| readable_temp_file(folder));
            let writer = file.and_then(|file| Writer::new(BufWriter::new(file), TOP, &signals));
            dump.sides.push((
                folder.join(format!("{prefix}{side}.vcd")),
                writer.map_err(|error| failed(folder, error))?,
            ));
        }
        Ok(dump)
    }

    pub fn add(&mut self, cycles: Cycles) -> Result<(), Error> {
        let probe = &self.probe;
        let mut sides = self.sides.iter_mut().enumerate();
        let written = sides.try_for_each(|(side, (_, writer))| {
            cycles
                .rows(probe, side)
                .try_for_each(|row| writer.frame(row.cycle, &row.words, row.unknown.as_deref()))
        });
        if let Err(error) = written {
            self.sides.clear();
            return Err(failed(&self.folder, error));
        }
        if interrupt::is_pending() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Neither file takes its name unless both are whole.
    pub fn finish(self) -> Result<Vec<PathBuf>, Error> {
        let Dump { sides, folder, .. } = self;
        let finish = || {
            let whole = sides.into_iter().map(|(path, writer)| Ok((path, writer.finish()?.into_inner()?)));
            let whole: Vec<_> = whole.collect::<std::io::Result<_>>()?;
            whole.into_iter().map(|(path, file)| Ok(file.persist(&path).map(|_| path)?)).collect()
        };
        let paths: std::io::Result<_> = finish();
        paths.map_err(|error| failed(&folder, error))
    }
}

/// A frame and then its stimulus, as [`signals`] lays them out.
pub struct Row {
    pub cycle: u64,
    pub words: Vec<u32>,
    pub unknown: Option<Vec<u32>>,
}

impl Cycles<'_> {
    /// Side 0 is the reference's, and side 1 the RTL's.
    pub fn rows(self, probe: &Probe, side: usize) -> impl Iterator<Item = Row> {
        let Probe { stimulus_words, frame_words, .. } = *probe;
        let (frames, unknown) = [(self.reference, None), (self.rtl, self.unknown)][side];
        self.stimuli.chunks(stimulus_words).enumerate().map(move |(index, stimulus)| {
            let row = |words: &[u32], inputs: &[u32]| {
                [&words[index * frame_words..][..frame_words], inputs].concat()
            };
            let unknown = unknown.map(|unknown| row(unknown, &vec![0; stimulus_words]));
            Row { cycle: self.first + index as u64, words: row(frames, stimulus), unknown }
        })
    }
}

fn readable_temp_file(folder: &Path) -> std::io::Result<NamedTempFile> {
    tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))
}

pub fn failed(folder: &Path, error: std::io::Error) -> Error {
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
