//! The secret type, and the scrubber that keeps secrets out of what an agent sees.

mod fields;
mod hex_digits;
pub mod in_vault;
mod scrub;
mod spellings;
mod value;
mod wrapping;

pub use fields::FieldMasker;
pub use hex_digits::{random_hex, sha256_hex};
pub use scrub::{Scrubber, Scrubbing, merge_ranges};
pub use value::{Secret, same};
