//! One run over a branch: updates the mirror, and commits the new commits together with the new tip.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::command::Launcher;
use super::mirror::{Depth, Mirror};
use super::new_commits::{DEEPENINGS, NewCommits, to_seen_key};
use super::remote::{Head, Remote};
use super::{cochange, log};
use crate::client::Client;
use crate::config::Git;
use crate::error::{Error, Result};
use crate::integrations::draft::{Draft, Scrubbed};
use crate::integrations::run::{PollBatch, Run};
use crate::secret::sha256_hex;
use crate::store::inbound::StateChange;

/// How many commits are reported of a history that has nothing in common with what was known.
const FIRST_COMMITS: usize = 50;

#[derive(Serialize, Deserialize)]
struct Cursor {
    /// The URL and the `branch` setting that the rest belongs to.
    source: String,
    /// `None` while the repository is empty.
    tip: Option<String>,
}

/// Where the last run left off, as this one sees it.
#[derive(Clone, Copy, PartialEq)]
enum Start<'a> {
    Never,
    Empty,
    At(&'a str),
    /// Under other settings, which may or may not lead to the same history.
    Elsewhere(&'a str),
}

/// All that a run commits, apart from its cursor.
struct BranchUpdate {
    tip: Option<String>,
    batch: PollBatch,
}

pub(in crate::integrations) fn poll_repository(run: &Run, settings: &Git, client: Option<&Client>) -> Result<()> {
    let source = format!("{} {}", settings.url, settings.branch.as_deref().unwrap_or_default());
    let cursor = run.load_cursor::<Cursor>()?;
    let start = match cursor.as_ref().map(|cursor| (cursor.source == source, cursor.tip.as_deref())) {
        None | Some((false, None)) => Start::Never,
        Some((true, None)) => Start::Empty,
        Some((true, Some(tip))) => Start::At(tip),
        Some((false, Some(tip))) => Start::Elsewhere(tip),
    };
    let remote = Remote::new(run, settings, client)?;
    let launcher = Launcher { search_path: run.project.build_search_path(&run.applied.config), deadline: run.deadline };
    let update = match (remote.head(&launcher)?, start) {
        (Some(head), _) => BranchPoll { run, remote, head, start, depth: settings.depth }.update_mirror(launcher)?,
        (None, Start::At(_)) => return Err(Error::failed("the repository no longer has any branch")),
        (None, Start::Empty) => None,
        (None, _) => {
            let batch = PollBatch { changes: vec![StateChange::ClearChangedPaths], ..PollBatch::default() };
            Some(BranchUpdate { tip: None, batch })
        }
    };
    let Some(update) = update else { return Ok(()) };
    run.commit_batch(|batch| {
        *batch = update.batch;
        batch.set_cursor(&Cursor { source, tip: update.tip })
    })
}

/// One run over a branch that has commits.
struct BranchPoll<'a> {
    run: &'a Run<'a>,
    remote: Remote<'a>,
    head: Head,
    start: Start<'a>,
    depth: u32,
}

impl BranchPoll<'_> {
    /// `None` if nothing has changed.
    fn update_mirror(&self, launcher: Launcher) -> Result<Option<BranchUpdate>> {
        let Self { run, head, start, .. } = self;
        let mirror = Mirror::current(&run.project.state_dir, run.record.integration, launcher);
        if let (Start::At(tip), Some(held)) = (start, mirror.head()) {
            // A tag can be new although the branch hasn't moved.
            if !run.force && head.commit == *tip && held.commit == *tip && held.branch == head.branch {
                return Ok(None);
            }
            mirror.tidy();
            // The remote has just answered, so a failure is most likely the mirror's. A new one will show.
            if let Ok(update) = self.fetch_update(&mirror, Depth::Connected, Some(&held.branch)) {
                return Ok(Some(update));
            }
            run.deadline.check()?;
        }
        let successor = mirror.successor(head)?;
        // One more than is described, since a commit's files are told from its parent.
        let depth = if *start == Start::Empty { Depth::Connected } else { Depth::Latest(self.depth.saturating_add(1)) };
        let update = self.fetch_update(&successor, depth, None)?;
        mirror.replace_with(successor)?;
        Ok(Some(update))
    }

    fn fetch_update(&self, mirror: &Mirror, depth: Depth, former_branch: Option<&str>) -> Result<BranchUpdate> {
        let Self { run, remote, head: Head { branch, .. }, start, .. } = self;
        mirror.fetch(remote, branch, depth)?;
        mirror.follow(branch, former_branch)?;
        let new_commits = match start {
            Start::Never | Start::Empty => NewCommits::find(run, mirror, None)?,
            Start::At(tip) => NewCommits::settle(run, mirror, (remote, branch), tip, &DEEPENINGS)?,
            // It may well be another repository, whose whole history would be fetched for nothing.
            Start::Elsewhere(tip) => NewCommits::settle(run, mirror, (remote, branch), tip, &DEEPENINGS[..2])?,
        };
        let tip = mirror.resolve("HEAD").ok_or_else(|| Error::failed("the fetched branch has no commit"))?;
        let takes_all = *start == Start::Empty || (new_commits.is_related && *start != Start::Never);
        let counted = new_commits.commits.len().min(if takes_all { usize::MAX } else { self.depth as usize });
        let reported = if takes_all { counted } else { counted.min(FIRST_COMMITS) };
        let mut batch = PollBatch { item_count: counted as u32, ..PollBatch::default() };
        match *start {
            Start::At(earlier) if earlier != tip && !new_commits.continues => {
                batch.observations.push(self.describe_rewrite(earlier, &tip, new_commits.commits.len() - reported));
            }
            Start::At(earlier) if new_commits.restores_commits => {
                batch.observations.push(self.describe_restore(earlier, &tip))
            }
            // The co-change counts so far are another repository's.
            Start::Elsewhere(_) if !new_commits.is_related => batch.changes.push(StateChange::ClearChangedPaths),
            _ => {}
        }
        if counted > 0 {
            let mut done = 0;
            log::describe(
                mirror,
                new_commits.commits[..counted].iter().rev().map(String::as_str),
                run.scrubber,
                |commit| {
                    done += 1;
                    run.report_progress(done, counted);
                    batch.changes.extend(cochange::build_change(&commit));
                    if done + reported > counted {
                        batch.observations.push(commit.observation(branch, run.scrubber));
                    }
                },
            )?;
        }
        let mut keys: Vec<_> = new_commits.commits.iter().map(|commit| to_seen_key(commit)).collect();
        // Sorted keys are inserted into adjacent pages of the database.
        keys.sort_unstable();
        keys.into_iter().for_each(|key| batch.mark_seen(key));
        Ok(BranchUpdate { tip: Some(tip), batch })
    }

    fn describe_rewrite(&self, from: &str, to: &str, left_out: usize) -> Scrubbed {
        let branch = &self.head.branch;
        let mut text = format!(
            "{branch} is now at {to}, which doesn't descend from {from}. It was force-pushed, or another branch took \
             its place. Commits reported earlier may no longer be on it."
        );
        if left_out > 0 {
            self.run.report_gap(format!("the {left_out} oldest commits of the new history of {branch} are left out"));
            text += &format!(
                " It shares nothing with the earlier history, and its {left_out} oldest commits are left out."
            );
        }
        let data = json!({ "gap": "rewritten", "branch": branch, "from": from, "to": to, "left_out": left_out });
        self.describe_move(from, to, format!("The history of {branch} was rewritten by a force-push"), text, &data)
    }

    fn describe_restore(&self, from: &str, to: &str) -> Scrubbed {
        let branch = &self.head.branch;
        let text =
            format!("{branch} moved from {from} to {to}. Commits that had been removed from it are on it again.");
        let data = json!({ "event": "restored", "branch": branch, "from": from, "to": to });
        self.describe_move(from, to, format!("Earlier commits were restored to {branch}"), text, &data)
    }

    fn describe_move(&self, from: &str, to: &str, title: String, text: String, data: &Value) -> Scrubbed {
        let draft = Draft {
            title,
            text,
            reference: format!("{from}...{to}"),
            salience: 0.9,
            fingerprint: sha256_hex(format!("{from} {to} {}", self.run.record.id).as_bytes()),
            data: data.to_string(),
        };
        draft.scrub(self.run.scrubber)
    }
}
