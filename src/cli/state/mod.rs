mod adopt;
mod command;
mod export;
mod import;
mod reset;

pub use command::{Args, run};
