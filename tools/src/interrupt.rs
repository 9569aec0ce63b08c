//! Ctrl-C ends the process, but first lets work that has asked for it leave its files whole.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

/// How long the end waits for a [`Delay`].
const PATIENCE: Duration = Duration::from_secs(5);

static IS_PENDING: AtomicBool = AtomicBool::new(false);
static DELAYS: AtomicUsize = AtomicUsize::new(0);

/// A program calls this once. Without it, a signal ends the process at once.
pub fn catch() {
    let Ok(mut signals) = Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        IS_PENDING.store(true, SeqCst);
        let start = Instant::now();
        while DELAYS.load(SeqCst) > 0 && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(5));
        }
        _ = signal_hook::low_level::emulate_default_handler(signal);
    });
}

/// Whether a signal has come, so that whoever holds a [`Delay`] should tidy up.
pub fn is_pending() -> bool {
    IS_PENDING.load(SeqCst)
}

/// Holds off the end while it lives. Once a signal has come, dropping it never returns.
pub struct Delay(());

impl Delay {
    pub fn begin() -> Delay {
        DELAYS.fetch_add(1, SeqCst);
        Delay(())
    }
}

impl Drop for Delay {
    fn drop(&mut self) {
        DELAYS.fetch_sub(1, SeqCst);
        while is_pending() {
            std::thread::park();
        }
    }
}
