//! The directory listings that the secret scan and the guard share.

mod generated;
mod index;

pub use generated::is_generated_directory;
pub use index::DirectoryIndex;
