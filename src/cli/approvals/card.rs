//! One asked request, laid out for a person. No text of the agent's starts a line, so none can pass for muse's own.

use crate::cli::style::{DANGER, EMPHASIS, Palette};
use crate::error::Result;
use crate::protocol::git::{RefChange, RefSummary};
use crate::sentinel::consent::{ConsentAdmin, is_host_approval};
use crate::session::describe_push;
use crate::store::consent::{Approval, ApprovalState};
use crate::text::{clip, visible};

const BRIEF_LINES: usize = 8;
const BRIEF_CHARS: usize = 600;
const BRIEF_REFS: usize = 3;
const SHORT_ID_DIGITS: usize = 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// Short enough that the request's first lines stay on the screen.
    Brief,
    Full,
}

pub struct ApprovalDetails {
    pub approval: Approval,
    /// The stored prefix.
    pub body: Vec<u8>,
    pub push: Option<Vec<RefSummary>>,
    /// The project's directory, where several are shown.
    pub project: Option<String>,
}

impl ApprovalDetails {
    pub fn load(admin: &ConsentAdmin, id: &str, names_project: bool) -> Result<Self> {
        let (approval, body) = admin.get_approval(id)?;
        let project = names_project.then(|| admin.project.root.display().to_string());
        Ok(Self { push: describe_push(&admin.project, &approval, &body), approval, body, project })
    }
}

pub fn paint_card_line(palette: Palette, line: &str) -> String {
    match line.strip_prefix("  ") {
        None => palette.paint_text(EMPHASIS, line),
        // Only muse's own warnings have a label in capitals.
        Some(rest) if rest.starts_with(|c: char| c.is_ascii_uppercase()) => palette.paint_text(DANGER, line),
        Some(_) => line.to_owned(),
    }
}

pub fn format_card(details: &ApprovalDetails, extent: Extent) -> String {
    let ApprovalDetails { approval, body, push, project } = details;
    let request = &approval.request;
    let mut card = Card { text: String::new(), extent, is_truncated: false };
    card.line(&format!("{} {}: ", approval.id, approval.connector), &request.summary);
    project.iter().for_each(|root| card.line("  project ", root));
    for (name, value) in card.limit_items(3 * BRIEF_LINES, list_rows(approval)) {
        card.line(&format!("  {name:8}"), &value);
    }
    if let Some(mail) = &request.mail {
        card.line("  mail", "");
        card.quote(mail);
    }
    if !is_host_approval(approval) {
        card.line("  body    ", &format!("{} bytes", request.body_bytes));
    }
    match push {
        Some(updates) => card.add_push(updates, request.operations.len() + request.operations_omitted),
        None => card.quote(&escape_invalid_utf8(body)),
    }
    if card.is_truncated {
        card.line("  NOT ALL IS SHOWN: `b` shows the rest", "");
    }
    if let Some(notice) = describe_truncation(approval, body).filter(|_| push.is_none()) {
        card.line("  ", &notice);
    }
    card.text.pop();
    card.text
}

struct Card {
    text: String,
    extent: Extent,
    is_truncated: bool,
}

impl Card {
    fn line(&mut self, label: &str, value: &str) {
        let value = self.limit_text(&visible(value));
        self.text.extend([label, &value, "\n"]);
    }

    fn quote(&mut self, text: &str) {
        let text = self.limit_text(text);
        for line in self.limit_items(BRIEF_LINES, text.lines().collect()) {
            self.line("  | ", line);
        }
    }

    fn add_push(&mut self, updates: &[RefSummary], operation_count: usize) {
        let mut updates: Vec<_> = updates.iter().collect();
        // The brief form must not hide a ref that loses commits.
        updates.sort_by_key(|update| matches!(update.change, RefChange::Create | RefChange::FastForward));
        let update_count = updates.len();
        for update in self.limit_items(BRIEF_REFS, updates) {
            self.add_ref_update(update);
        }
        if operation_count > update_count {
            self.line(
                "  UNKNOWN ",
                &format!("only the first {update_count} refs were examined; another may be forced"),
            );
        }
    }

    fn add_ref_update(&mut self, update: &RefSummary) {
        let RefSummary { reference, commits, files, .. } = update;
        let [old, new] = [&update.old, &update.new].map(|id| &id[..SHORT_ID_DIGITS]);
        let (label, change) = match update.change {
            RefChange::Create => ("ref", format!("new, at {new}")),
            RefChange::FastForward => ("ref", format!("fast-forward, {old}..{new}")),
            RefChange::Delete => return self.line("  DELETE  ", &format!("{reference}: it was at {old}")),
            RefChange::Forced => ("FORCED", format!("{new} replaces {old}, which needs --force")),
            RefChange::PossiblyForced => ("FORCED?", format!("muse can't show that {new} continues {old}")),
        };
        self.line(&format!("  {label:8}"), &format!("{reference}: {change}"));
        self.line(
            "  commits ",
            &format!("{}{}", if update.commits_incomplete { "at least " } else { "" }, commits.len()),
        );
        for commit in self.limit_items(BRIEF_LINES, commits.iter().collect()) {
            self.line("  | ", &format!("{} {} ({})", &commit.id[..SHORT_ID_DIGITS], commit.subject, commit.author));
        }
        let Some(files) = files else {
            return self.line(
                "  UNKNOWN ",
                "which files change: the project has no repository with these commits, or they are too large",
            );
        };
        self.line("  files   ", &files.len().to_string());
        for file in self.limit_items(2 * BRIEF_LINES, files.iter().collect()) {
            self.line("  | ", file);
        }
    }

    fn limit_text(&mut self, text: &str) -> String {
        let fitted = if self.extent == Extent::Brief { clip(text, BRIEF_CHARS) } else { text.into() };
        self.is_truncated |= fitted != text;
        fitted.into_owned()
    }

    fn limit_items<T>(&mut self, count: usize, mut items: Vec<T>) -> Vec<T> {
        if self.extent == Extent::Brief && items.len() > count {
            self.is_truncated = true;
            items.truncate(count);
        }
        items
    }
}

fn list_rows(approval: &Approval) -> Vec<(&str, String)> {
    let request = &approval.request;
    let mut rows = vec![("request", format!("{} {}", request.method, request.url))];
    rows.extend(request.operations.iter().map(|operation| (operation.class.as_str(), operation.name.clone())));
    if request.operations_omitted > 0 {
        rows.push(("and", format!("{} more operations", request.operations_omitted)));
    }
    rows.extend(request.headers.iter().map(|(name, value)| ("header", format!("{name}: {value}"))));
    let ended = if approval.session_running { "" } else { " (ended)" };
    rows.push((
        "asked",
        format!("{} by session {}{ended}: {}", format_age(approval), approval.session, request.reason),
    ));
    if approval.state != ApprovalState::Pending {
        rows.push(("state", approval.state.as_str().to_owned()));
    }
    rows
}

/// Says so where the body that will be sent is longer than what was kept of it.
pub fn describe_truncation(approval: &Approval, body: &[u8]) -> Option<String> {
    let length = approval.request.body_bytes;
    approval
        .request
        .body_truncated
        .then(|| format!("ONLY THE FIRST {} OF THE BODY'S {length} BYTES CAN BE SHOWN", body.len()))
}

/// How long ago, and how often.
pub fn format_age(approval: &Approval) -> String {
    let ago = match jiff::Timestamp::now().duration_since(approval.time).as_secs().max(0) {
        seconds @ ..60 => format!("{seconds}s ago"),
        seconds => format!("{}m ago", seconds / 60),
    };
    if approval.request_count > 1 { format!("{ago}, {} times", approval.request_count) } else { ago }
}

/// Bytes that aren't UTF-8 become escapes, so that no two bodies look the same for their sake.
fn escape_invalid_utf8(body: &[u8]) -> String {
    body.utf8_chunks().map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}
