//! `muse approvals`, and the prompt and the alerts that `muse run` and `muse exec` share with it.

mod alert;
mod card;
mod command;
mod listing;
mod prompt;
mod watch;

pub use alert::create_attendance;
pub use command::{Args, run};
pub use prompt::{Choice, Terminal};
