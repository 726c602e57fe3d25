//! Compressed response bodies, which are decoded to be scanned.

mod decoder;
mod gate;
mod splice;

pub use decoder::Decoder;
pub use gate::Gate;
