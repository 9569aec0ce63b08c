//! Decides where things lie on the chip. Writes no code.

mod srf;
mod store;

pub use self::srf::{MAX_STRIP_RECORDS, SrfLayout};
pub use self::store::StoreLayout;
