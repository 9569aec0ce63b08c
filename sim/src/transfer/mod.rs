//! The load and store engines: transfers are cut into bursts, and bursts moved a row a cycle.

mod bursts;
mod load;
mod mover;
mod store;

pub use self::load::LoadEngine;
pub use self::store::StoreEngine;
