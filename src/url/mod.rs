//! The one URL normalizer. What it returns is what Sentinel authorizes and what the boundary sends.

mod host;
mod invalid;
mod normalized;
mod origin;
mod path;

pub use host::{Authority, Host, HostPattern};
pub use invalid::Invalid;
pub use normalized::Url;
pub use origin::Origin;
pub use path::{loose as loose_path, merge_slashes, strip_authority};
