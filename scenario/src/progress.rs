//! Shows a long step on standard error: a spinner on a terminal, else a plain line now and then.

use std::io::{IsTerminal, Write, stderr};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// A step that ends sooner shows nothing.
const QUIET: Duration = Duration::from_millis(700);
const BETWEEN_TICKS: Duration = Duration::from_millis(100);
/// The pause between lines doubles from the first of these to the second.
const BETWEEN_LINES: [Duration; 2] = [Duration::from_secs(10), Duration::from_secs(120)];

static IS_HIDDEN: AtomicBool = AtomicBool::new(false);

/// From now on, no step of this process shows.
pub fn hide_progress() {
    IS_HIDDEN.store(true, Relaxed);
}

/// Does `work`, and says what `doing` returns while it lasts.
pub fn showing<T>(doing: impl Fn() -> String + Send, work: impl FnOnce() -> T) -> T {
    if IS_HIDDEN.load(Relaxed) {
        return work();
    }
    let (working, done) = mpsc::channel::<()>();
    let show = move || {
        let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})").expect("a valid template");
        let spinner = ProgressBar::new_spinner().with_style(style);
        let mut pause = QUIET;
        while done.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            if stderr().is_terminal() {
                spinner.set_message(doing());
                pause = BETWEEN_TICKS;
            } else {
                _ = writeln!(stderr(), "{} ...", doing());
                pause = (2 * pause).clamp(BETWEEN_LINES[0], BETWEEN_LINES[1]);
            }
        }
        spinner.finish_and_clear();
    };
    std::thread::scope(|scope| {
        scope.spawn(show);
        let _working = working;
        work()
    })
}
