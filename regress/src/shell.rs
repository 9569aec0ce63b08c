//! Words as a shell reads them.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use itertools::Itertools;

/// For a script.
pub(crate) fn quote(word: impl AsRef<OsStr>) -> Vec<u8> {
    shlex::bytes::try_quote(word.as_ref().as_bytes()).expect("paths and arguments hold no NUL").into()
}

/// For a person to read and paste.
pub fn command_line(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> String {
    let quoted = |text: &str| shlex::try_quote(text).expect("paths and arguments hold no NUL").into_owned();
    let word = |word: &str| word.splitn(2, '=').map(quoted).join("=");
    words.into_iter().map(|text| word(&text.as_ref().to_string_lossy())).join(" ")
}
