//! A directory of documents: each new, edited or restored file becomes one observation; a copy or a rename doesn't.

mod error;
mod ledger;
mod poll;
mod reader;
mod root;
mod settle;

pub use ledger::list_documents;
pub(super) use poll::poll_directory;
