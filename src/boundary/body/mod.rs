//! Request bodies, and the memory and disk quotas that they share.

mod budget;
mod buffer;
mod progress;
mod request;
mod spool_quota;

pub use budget::BodyBudget;
pub use buffer::BodyBuffer;
pub use progress::UploadWatch;
pub use request::{Recall, RequestBody};
