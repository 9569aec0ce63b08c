//! Shows a long step on standard error: a spinner on a terminal, else a plain line now and then.

use std::io::{IsTerminal, Write, stderr};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

/// A step that ends sooner shows nothing.
const QUIET: Duration = Duration::from_millis(700);
const BETWEEN_TICKS: Duration = Duration::from_millis(100);
const BETWEEN_LINES: Duration = Duration::from_secs(10);

/// Does `work`, and says what `doing` returns while it lasts.
pub fn showing<T>(doing: impl Fn() -> String + Send, work: impl FnOnce() -> T) -> T {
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
                pause = BETWEEN_LINES;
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
