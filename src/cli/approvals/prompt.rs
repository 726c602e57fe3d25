//! Asks the person at the terminal.

use std::fs::File;
use std::io::{self, IsTerminal, Read, Write};
use std::os::fd::AsFd;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::termios::{QueueSelector, tcflush};

use super::card::{ApprovalDetails, Extent, format_card, paint_card_line};
use crate::apply::approve_always;
use crate::cli::output::{note, print_styled_note, report};
use crate::config::AllowEntry;
use crate::error::{Cause, Result};
use crate::sentinel::consent::{ConsentAdmin, Lifetime, is_host_approval, list_allow_entries};
use crate::store::consent::{Approval, Scope};
use crate::text::visible;

pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(100);
const HOUR: Lifetime = Lifetime { scope: Scope::Perpetual, ttl: Some(Duration::from_secs(3600)) };
const SESSION: Lifetime = Lifetime { scope: Scope::Session, ttl: None };
/// When the request on the screen is settled elsewhere, an answer to it may already be on its way.
const STALE_INPUT_DELAY: Duration = Duration::from_secs(1);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Approved,
    Denied,
    /// Skipped here. It may have been answered elsewhere.
    Unanswered,
    Quit,
}

#[derive(Clone, Copy)]
pub(super) struct QueuePosition {
    /// The number of requests after this one.
    pub remaining_count: usize,
    pub names_project: bool,
}

pub struct Terminal(File);

impl Terminal {
    /// The terminal that a person is at, even where standard input carries a request's body.
    pub fn open() -> Option<Self> {
        Self::on_stdin().or_else(|| Self::from_file(File::open("/dev/tty").ok()?))
    }

    pub(super) fn on_stdin() -> Option<Self> {
        Self::from_file(io::stdin().as_fd().try_clone_to_owned().ok()?.into())
    }

    fn from_file(input: File) -> Option<Self> {
        (input.is_terminal() && io::stderr().is_terminal()).then_some(Self(input))
    }

    /// Shows this process's own request, and carries out the answer.
    pub fn prompt_for_approval(&mut self, admin: &ConsentAdmin, id: &str) -> Result<Choice> {
        self.run_prompt(admin, id, Extent::Brief, None)
    }

    pub(super) fn prompt_from_queue(
        &mut self,
        admin: &ConsentAdmin,
        id: &str,
        extent: Extent,
        position: QueuePosition,
    ) -> Result<Choice> {
        self.run_prompt(admin, id, extent, Some(position))
    }

    pub(super) fn wait_for_quit(&mut self, timeout: Duration) -> Result<bool> {
        Ok(self.read_line(timeout)?.is_some_and(|line| line == "q"))
    }

    fn run_prompt(
        &mut self,
        admin: &ConsentAdmin,
        id: &str,
        extent: Extent,
        position: Option<QueuePosition>,
    ) -> Result<Choice> {
        if !admin.is_pending(id)? {
            return Ok(Choice::Unanswered);
        }
        let details = ApprovalDetails::load(admin, id, position.is_some_and(|it| it.names_project))?;
        let approval = &details.approval;
        let offers_session = position.is_some() && approval.is_repeatable() && approval.session_running;
        let entries = list_allow_entries(approval);
        let menu = format_menu(approval, offers_session, entries.as_deref(), position.is_some());
        let remaining_count = position.map(|it| it.remaining_count).filter(|count| *count > 0);
        let more = remaining_count.map(|count| format!(" ({count} more)")).unwrap_or_default();
        note("");
        print_styled_note(format_card(&details, extent), paint_card_line);
        loop {
            // What was typed before the question was asked is no answer to it.
            let _ = tcflush(&self.0, QueueSelector::IFlush);
            let _ = write!(io::stderr(), "{menu}\napprove {id}{more}? ");
            let Some(answer) = self.read_answer(admin, id)? else {
                note(format_args!("\n{id} is no longer waiting"));
                std::thread::sleep(if position.is_some() { STALE_INPUT_DELAY } else { Duration::ZERO });
                return Ok(Choice::Unanswered);
            };
            let approve_for = |lifetime: Lifetime| {
                admin.approve_request(id, lifetime).map(|_| (Choice::Approved, format!("approved {id} {lifetime}")))
            };
            let result = match answer.as_str() {
                "y" | "yes" | "o" | "once" => approve_for(Lifetime::ONCE),
                "s" | "session" if offers_session => approve_for(SESSION),
                "h" | "hour" if approval.is_repeatable() => approve_for(HOUR),
                "a" | "always" if entries.is_some() => approve_always(admin, id).map(|_| {
                    (Choice::Approved, format!("approved {id} always, in {}", admin.project.config_file.display()))
                }),
                "n" | "no" | "d" | "deny" => admin.deny_request(id).map(|_| (Choice::Denied, format!("denied {id}"))),
                "" => return Ok(Choice::Unanswered),
                "q" | "quit" => return Ok(Choice::Quit),
                "b" | "body" => {
                    print_styled_note(format_card(&details, Extent::Full), paint_card_line);
                    continue;
                }
                _ => continue,
            };
            match result {
                Ok((choice, message)) => {
                    note(message);
                    return Ok(choice);
                }
                Err(error) => report(&error),
            }
        }
    }

    /// `None` once the request has been settled in another way.
    fn read_answer(&mut self, admin: &ConsentAdmin, id: &str) -> Result<Option<String>> {
        while admin.is_pending(id)? {
            if let Some(line) = self.read_line(POLL_INTERVAL)? {
                return Ok(Some(line));
            }
        }
        Ok(None)
    }

    /// The end of input reads as `q`.
    fn read_line(&mut self, timeout: Duration) -> Result<Option<String>> {
        let timeout = Timespec::try_from(timeout).unwrap_or_default();
        match poll(&mut [PollFd::new(&self.0, PollFlags::IN)], Some(&timeout)) {
            Ok(0) | Err(rustix::io::Errno::INTR) => return Ok(None),
            ready => ready.cause(|| "can't wait for the terminal")?,
        };
        let mut line = [0; 4096];
        Ok(Some(match self.0.read(&mut line).cause(|| "can't read from the terminal")? {
            0 => "q".into(),
            length => String::from_utf8_lossy(&line[..length]).trim().to_lowercase(),
        }))
    }
}

/// `entries` are what `[a]` would add. They are shown in full, since they outlast the request.
fn format_menu(approval: &Approval, offers_session: bool, entries: Option<&[AllowEntry]>, is_in_queue: bool) -> String {
    let subject = if is_host_approval(approval) { "this host" } else { "this operation" };
    let offers = [
        ("[y] once".into(), true),
        (format!("[s] {subject}, this session"), offers_session),
        (format!("[h] {subject}, an hour"), approval.is_repeatable()),
        ("[n] deny".into(), true),
        ("[b] body".into(), true),
        ("[Enter] skip  [q] quit".into(), is_in_queue),
    ];
    let offers: Vec<String> = offers.into_iter().filter_map(|(text, is_offered)| is_offered.then_some(text)).collect();
    let rules = entries.map(|entries| entries.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "));
    offers.join("  ") + &rules.map(|rules| format!("\n[a] always: add {}", visible(&rules))).unwrap_or_default()
}
