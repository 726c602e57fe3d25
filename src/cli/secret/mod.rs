mod command;
mod encrypt;
mod extract;
mod import;
mod input;
mod list;
mod prompt;
mod remove;
mod set;

pub use command::{Args, run};

use super::Context;
