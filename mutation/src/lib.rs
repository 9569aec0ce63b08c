//! Plants faults in the Verilog and measures what the tests notice.
//!
//! `sites` finds the expressions and statements of a module, `faults` draws changes to them, and `switch` puts many
//! in one design. A [`Regression`] is recorded once, and replayed against each fault and for [`Coverage`].

mod coverage;
mod faults;
mod findings;
mod regression;
mod share;
mod sites;
mod switch;
mod tokens;

pub use self::coverage::{Coverage, Tally};
pub use self::faults::{Fault, Kind, draw};
pub use self::findings::Findings;
pub use self::regression::{Progress, Regression};
pub use self::share::Share;
