//! Which commits are new. A shallow mirror can make old ones look new, so it is deepened until there is no doubt.

use std::collections::HashSet;

use super::mirror::{Depth, Mirror};
use super::remote::Remote;
use crate::error::Result;
use crate::integrations::run::Run;

pub const DEEPENINGS: [Depth; 3] = [Depth::Further(250), Depth::Further(4000), Depth::Whole];

pub struct NewCommits {
    /// Newest first, and never before a descendant.
    pub commits: Vec<String>,
    /// The earlier tip is still part of the branch.
    pub continues: bool,
    /// Commits that were reported, and then removed from the branch, are on top of the earlier tip again.
    pub restores_commits: bool,
    /// The branch shares some history with what was known.
    pub is_related: bool,
    /// The time of the oldest new commit, unless they all plainly sit on top of the earlier tip.
    doubtful_time: Option<i64>,
}

impl NewCommits {
    /// What `HEAD` has that is neither known nor an ancestor of something known.
    pub fn find(run: &Run, mirror: &Mirror, earlier_tip: Option<&str>) -> Result<Self> {
        let excluded = earlier_tip.map(|tip| format!("^{tip}"));
        let list = mirror.git("rev-list").args(["--parents", "--timestamp", "--date-order", "--ignore-missing"]);
        let listing = list.args(excluded).args(["HEAD", "--"]).text()?;
        let mut found = Self {
            commits: Vec::new(),
            continues: false,
            restores_commits: false,
            is_related: true,
            doubtful_time: None,
        };
        let (mut old, mut parents_of_new) = (HashSet::new(), HashSet::new());
        let (mut oldest, mut is_line) = (i64::MAX, true);
        for line in listing.lines() {
            let words: Vec<_> = line.split(' ').collect();
            let [time, commit, parents @ ..] = &words[..] else { continue };
            let is_child_of_tip = earlier_tip.is_some_and(|tip| parents.contains(&tip));
            found.continues |= is_child_of_tip;
            if old.contains(commit) || run.has_seen(&to_seen_key(commit))? {
                found.restores_commits |= is_child_of_tip;
                old.extend(parents.iter().copied());
                continue;
            }
            // A commit without parents may be where the mirror was cut off, whatever its time.
            oldest = oldest.min(time.parse().ok().filter(|_| !parents.is_empty()).unwrap_or(i64::MIN));
            is_line &= parents.len() == 1;
            parents_of_new.remove(commit);
            parents_of_new.extend(parents.iter().copied());
            found.commits.push((*commit).to_owned());
        }
        if !found.commits.is_empty() {
            found.is_related = !parents_of_new.is_empty();
            found.doubtful_time = (!(is_line && found.continues)).then_some(oldest);
        }
        Ok(found)
    }

    /// Like [`Self::find`], deepening while a commit could lie behind the mirror's edge, as an old one does when a
    /// branch that forked long ago is merged.
    pub fn settle(
        run: &Run,
        mirror: &Mirror,
        (remote, branch): (&Remote, &str),
        earlier_tip: &str,
        deepenings: &[Depth],
    ) -> Result<Self> {
        let mut found = Self::find(run, mirror, Some(earlier_tip))?;
        for depth in deepenings {
            let Some(time) = found.doubtful_time else { break };
            if mirror.horizon()?.is_none_or(|horizon| time > horizon) {
                break;
            }
            mirror.fetch(remote, branch, *depth)?;
            found = Self::find(run, mirror, Some(earlier_tip))?;
        }
        Ok(found)
    }
}

/// A commit's key among the items seen.
pub fn to_seen_key(commit: &str) -> Vec<u8> {
    hex::decode(commit).unwrap_or_else(|_| commit.into())
}
