//! Runs the user's notifier, or the desktop's.

use std::env;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::config::{Period, Rate};
use crate::process::CODE_VARIABLES;
use crate::store::consent::RequestSummary;
use crate::text::{clip, visible};
use crate::vault::{AppliedState, Project};

pub const RATE_LIMIT: Rate = Rate { count: 6, per: Period::seconds(60) };
/// No connector has this name.
pub const RATE_LIMIT_KEY: &str = "[notify]";
const NOTIFIER_TIMEOUT: Duration = Duration::from_secs(60);

const MAX_SUMMARY_CHARS: usize = 200;
const APPLESCRIPT: &str = "on run argv\ndisplay notification (item 1 of argv) with title \"muse\"\nend run";

pub struct Notification<'a> {
    pub id: &'a str,
    pub connector: &'a str,
    pub request: &'a RequestSummary,
}

impl Notification<'_> {
    /// The agent's words come last, where they can pass neither for an option nor for the id.
    pub fn format_message(&self) -> String {
        format!("muse approval {} for {}: {}", self.id, self.connector, self.format_summary())
    }

    fn format_summary(&self) -> String {
        clip(&visible(&self.request.summary), MAX_SUMMARY_CHARS).into_owned()
    }
}

/// The command that shows a desktop notification. It is empty where there is no desktop.
pub fn find_desktop_notifier(project: &Project, applied: &AppliedState) -> Vec<String> {
    let has_display =
        ["WAYLAND_DISPLAY", "DISPLAY"].iter().any(|name| env::var_os(name).is_some_and(|it| !it.is_empty()));
    let command: &[&str] = match cfg!(target_os = "macos") {
        true => &["osascript", "-e", APPLESCRIPT],
        false if has_display => &["notify-send", "--app-name=muse"],
        false => return Vec::new(),
    };
    let search_path = project.build_search_path(&applied.config);
    let is_installed = env::split_paths(&search_path).any(|directory| directory.join(command[0]).is_file());
    command.iter().filter(|_| is_installed).map(|word| word.to_string()).collect()
}

/// Starts `command` with the message as one more argument, and doesn't wait for it.
pub fn spawn_notifier(project: &Project, applied: &AppliedState, command: &[String], notification: &Notification) {
    let Some((program, arguments)) = command.split_first() else { return };
    let (Notification { id, connector, .. }, summary) = (notification, notification.format_summary());
    let mut notifier = Command::new(program);
    notifier.args(arguments).arg(notification.format_message());
    notifier.env("MUSE_APPROVAL", id).env("MUSE_APPROVAL_CONNECTOR", connector).env("MUSE_APPROVAL_SUMMARY", summary);
    notifier.env("PATH", project.build_search_path(&applied.config));
    for name in CODE_VARIABLES.split(' ').chain(["MUSE_AGE_KEY"]).chain(applied.list_source_variables()) {
        notifier.env_remove(name);
    }
    // Interpreters load code from the working directory, and the agent may write to the project.
    notifier.current_dir("/").process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let program = visible(program).into_owned();
    let mut child = match notifier.spawn() {
        Ok(child) => child,
        Err(cause) => return print_warning(&program, cause),
    };
    let started = Instant::now();
    let _ = std::thread::Builder::new().spawn(move || {
        while matches!(child.try_wait(), Ok(None)) {
            if started.elapsed() > NOTIFIER_TIMEOUT {
                let _ = child.kill();
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        if let Some(status) = child.wait().ok().filter(|status| !status.success()) {
            print_warning(&program, status);
        }
    });
}

fn print_warning(program: &str, cause: impl std::fmt::Display) {
    let _ = writeln!(std::io::stderr(), "warning: the notifier {program} failed ({cause}); check `[policy] notify`");
}
