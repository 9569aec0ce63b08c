//! Verilator's model, loaded into this process.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;

use libloading::Library;

use super::{Device, Shape};
use crate::Error;

// The functions of `flow_shim.cpp`.
type Open = unsafe extern "C" fn(seed: c_int) -> *mut c_void;
type Run =
    unsafe extern "C" fn(*mut c_void, stimuli: *const u32, frames: *mut u32, cycles: usize) -> *const c_char;
type Cover = unsafe extern "C" fn(*mut c_void, file: *const c_char) -> *const c_char;
type Close = unsafe extern "C" fn(*mut c_void);

pub struct Verilator {
    device: *mut c_void,
    run: Run,
    cover: Cover,
    close: Close,
    shape: Shape,
}

impl Verilator {
    pub fn open(model: &Path, shape: Shape, seed: u64) -> Result<Verilator, Error> {
        let failed = |error| {
            Error::Tool(format!(
                "cannot load the RTL model: {error}; delete {} to build it anew",
                model.display()
            ))
        };
        // SAFETY: the library was built from the shim, whose functions have these types. It is never unloaded,
        // since its thread-local state outlives a run.
        unsafe {
            let library: &Library = Box::leak(Box::new(Library::new(model).map_err(failed)?));
            let open: Open = *library.get(b"flow_open").map_err(failed)?;
            let (run, close) =
                (*library.get(b"flow_run").map_err(failed)?, *library.get(b"flow_close").map_err(failed)?);
            let cover = *library.get(b"flow_cover").map_err(failed)?;
            let device = open((seed % c_int::MAX as u64) as c_int + 1);
            Ok(Verilator { device, run, cover, close, shape })
        }
    }

    fn simulate(&mut self, stimuli: &[u32], frames: Option<&mut [u32]>) -> Result<(), Error> {
        let cycles = stimuli.len() / self.shape.stimulus_words;
        let frames = frames
            .map_or(std::ptr::null_mut(), |frames| frames[..cycles * self.shape.frame_words].as_mut_ptr());
        // SAFETY: the model was built for this shape, so both buffers hold `cycles` rows. An error's text lives
        // as long as the device.
        unsafe { outcome((self.run)(self.device, stimuli.as_ptr(), frames, cycles)) }
    }
}

/// # Safety
/// `error` is null or a C string.
unsafe fn outcome(error: *const c_char) -> Result<(), Error> {
    // SAFETY: as above.
    let cause = unsafe { error.as_ref().map(|text| CStr::from_ptr(text).to_string_lossy()) };
    cause.map_or(Ok(()), |cause| Err(Error::Tool(format!("Verilator ended the simulation: {cause}"))))
}

impl Device for Verilator {
    fn run(&mut self, stimuli: &[u32], frames: &mut [u32]) -> Result<(), Error> {
        self.simulate(stimuli, Some(frames))
    }

    fn run_bare(&mut self, stimuli: &[u32]) -> Result<(), Error> {
        self.simulate(stimuli, None)
    }

    fn take_coverage(&mut self, file: &Path) -> Result<(), Error> {
        let file = CString::new(file.as_os_str().as_encoded_bytes()).expect("a path has no null byte");
        // SAFETY: the name is a C string, and an error's text lives as long as the device.
        unsafe { outcome((self.cover)(self.device, file.as_ptr())) }
    }
}

impl Drop for Verilator {
    fn drop(&mut self) {
        // SAFETY: it came from `flow_open`, and is not used again.
        unsafe { (self.close)(self.device) }
    }
}
