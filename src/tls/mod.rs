//! The crypto provider, and the certificates that muse trusts.

mod hybrid;
mod provider;
mod trust;

pub use provider::PROVIDER;
pub use trust::*;
