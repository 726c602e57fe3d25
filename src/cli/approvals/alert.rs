//! Draws the user's attention to a new approval, through the terminal.

use std::env;
use std::io::{self, IsTerminal, Write};
use std::sync::Arc;

use rustix::termios::{LocalModes, tcgetattr};

use crate::cli::output::print_status;
use crate::sentinel::consent::{ApprovalNotice, Attendance};

/// Rings the bell, and asks the terminal for a notification (OSC 9). `message` has no control characters.
pub fn alert_user(message: &str) {
    if !io::stderr().is_terminal() {
        return;
    }
    let understands_osc = env::var("TERM").is_ok_and(|name| !matches!(&*name, "" | "dumb" | "linux"));
    let notification = if understands_osc { format!("\x1b]9;{message}\x1b\\") } else { String::new() };
    let _ = io::stderr().write_all(format!("{notification}\x07").as_bytes());
}

/// For `muse exec`. It never reads an answer: the agent shares the terminal, and can make it type by sending queries.
pub fn create_attendance() -> Attendance {
    Attendance { has_terminal: io::stderr().is_terminal(), announce_approval: Arc::new(announce_approval) }
}

fn announce_approval(notice: ApprovalNotice) {
    if !notice.has_watcher {
        alert_user(&notice.message);
    }
    // A line of text would corrupt the screen of a program that has put the terminal in raw mode.
    if tcgetattr(io::stderr()).is_ok_and(|modes| modes.local_modes.contains(LocalModes::ICANON)) {
        let advice = if notice.has_watcher { "answer in" } else { "to answer, open another terminal and run" };
        print_status(format_args!("{}\nmuse: {advice} `muse approvals --watch`", notice.message));
    }
}
