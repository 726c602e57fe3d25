//! What a session refused or removed, and the commands that would allow it.

use std::collections::BTreeSet;

use super::last_run::save_suggestions;
use crate::boundary::{Boundary, MAX_COUNTED_DENIALS, Refused};
use crate::config::{AllowEntry, format_allow_commands};
use crate::text::{clip, visible};
use crate::url::Host;
use crate::vault::Project;

/// Of each kind. The audit log has every request.
const MAX_SHOWN: usize = 8;
/// More than a person would read before pasting. `muse allow` lists the rest.
const MAX_SUGGESTED: usize = 20;

#[derive(Default)]
pub struct RunSummary {
    notes: Vec<String>,
    denials: Vec<Refused>,
    denied_names: Vec<String>,
    /// The unlisted hosts that were read with an approval or a grant.
    approved_hosts: BTreeSet<String>,
    withheld_variables: Vec<String>,
    /// What the applied config lacks for all of those.
    suggestions: Vec<AllowEntry>,
}

impl RunSummary {
    pub fn new(
        boundary: &Boundary,
        notes: Vec<String>,
        denials: Vec<Refused>,
        denied_names: BTreeSet<Host>,
        withheld_variables: &BTreeSet<String>,
    ) -> Self {
        let snapshot = boundary.load_snapshot().unwrap_or_else(|_| boundary.get_cached_snapshot());
        let denied_names: Vec<_> =
            denied_names.iter().map(|name| snapshot.get_scrubber().scrub_text(name.to_string())).collect();
        let mut approved_hosts = boundary.sentinel.unlisted_hosts.list_approved();
        let hosts = approved_hosts.iter().chain(&denied_names).map(AllowEntry::from_host);
        let mut suggestions: Vec<_> = denials.iter().filter_map(|it| it.suggestion.clone()).chain(hosts).collect();
        if !suggestions.is_empty() {
            // The user may have added some during the run.
            let mut config = snapshot.applied.config.clone();
            suggestions.retain(|entry| entry.is_literal() && entry.insert_into(&mut config).unwrap_or(false));
        }
        approved_hosts.retain(|host| suggestions.contains(&AllowEntry::from_host(host)));
        let withheld_variables = withheld_variables.iter().cloned().collect();
        Self { notes, denials, denied_names, approved_hosts, withheld_variables, suggestions }
    }

    /// Prints the summary, and saves its suggestions for `muse allow`. With `is_quiet` it prints only the notes.
    pub fn report_run(mut self, project: &Project, is_quiet: bool, print_note: &dyn Fn(&str)) {
        if let Err(error) = save_suggestions(project, &self.suggestions) {
            self.notes.push(format!("warning: {error}"));
        }
        let lines = if is_quiet { Self { notes: self.notes, ..Self::default() } } else { self }.format_lines();
        if !lines.is_empty() {
            print_note(&lines.join("\n"));
        }
    }

    fn format_lines(self) -> Vec<String> {
        let Self { notes: mut lines, denials, denied_names, approved_hosts, withheld_variables, suggestions } = self;
        for Refused { message, times, approval, .. } in denials.iter().take(MAX_SHOWN) {
            let times = if *times > 1 { format!(" ({times} times)") } else { String::new() };
            let approve = approval.iter().map(|id| format!("; to allow it once, run `muse approve {id}`"));
            lines.push(format!("refused: {}{times}{}", clip(message, 300), approve.collect::<String>()));
        }
        if denials.len() > MAX_SHOWN {
            let at_least = if denials.len() >= MAX_COUNTED_DENIALS { "at least " } else { "" };
            lines.push(format!("refused {at_least}{} more; see `muse audit`", denials.len() - MAX_SHOWN));
        }
        lines.extend(format_names("refused to look up", &denied_names));
        lines.extend(format_names("read with your approval:", &Vec::from_iter(approved_hosts)));
        if !withheld_variables.is_empty() {
            // Not offered as a command: pasting that would hand the agent every one of them.
            lines.push(format!("removed variables that look like secrets: {}", withheld_variables.join(", ")));
            lines.push("if the command needs one, and may see it, name it in `[exec] pass_env`".into());
        }
        let commands = format_allow_commands(suggestions.iter().take(MAX_SUGGESTED));
        lines.extend(commands.first().map(|_| "to allow that from now on, run:".into()));
        lines.iter().map(|line| format_line(line)).chain(commands.iter().map(|it| format!("    {it}"))).collect()
    }
}

fn format_names(label: &str, names: &[String]) -> Option<String> {
    let more = if names.len() > MAX_SHOWN { " and more" } else { "" };
    Some(format!("{label} {}{more}", names.chunks(MAX_SHOWN).next()?.join(", ")))
}

pub fn format_line(line: &str) -> String {
    format!("muse: {}", visible(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_without_events_has_no_summary() {
        assert!(RunSummary::default().format_lines().is_empty());
    }

    #[test]
    fn the_summary_ends_with_a_command() {
        let suggestions = vec![AllowEntry::from_host("a.test")];
        let lines =
            RunSummary { denied_names: vec!["a.test".into()], suggestions, ..Default::default() }.format_lines();
        assert_eq!(
            lines,
            ["muse: refused to look up a.test", "muse: to allow that from now on, run:", "    muse allow a.test"]
        );
    }
}
