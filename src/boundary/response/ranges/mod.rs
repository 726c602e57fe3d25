//! Range requests. A secret that straddles the edge of a range can't be recognized, so the service is asked for a wider
//! range, which is scrubbed and then trimmed to what the client requested.

mod part;
mod request;
mod response;
mod trim;

pub use part::PartHeader;
pub use request::RangeRequest;
pub use response::{RangeError, prepare_multipart, prepare_response, remove_byte_range};
pub use trim::Trimmer;
