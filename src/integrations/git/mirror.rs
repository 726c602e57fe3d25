//! A bare, shallow copy of one branch. It is only a cache: what has been reported is in the database.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use super::command::{Git, Launcher};
use super::remote::{Head, Remote};
use crate::error::{Cause, Result};
use crate::integrations::mirror_directory::{get_mirror_directory, remove_directory};
use crate::store::inbound::IntegrationId;

/// A file whose presence asks the next poll for a new mirror.
const DAMAGED: &str = "muse-damaged";

pub struct Mirror {
    path: PathBuf,
    launcher: Launcher,
}

#[derive(Clone, Copy)]
pub enum Depth {
    /// Down to what the mirror has, however far that is.
    Connected,
    Latest(u32),
    Further(u32),
    Whole,
}

impl Mirror {
    pub fn current(state_dir: &Path, integration: IntegrationId, launcher: Launcher) -> Self {
        Self { path: get_mirror_directory(state_dir, integration).join("current.git"), launcher }
    }

    /// An empty mirror beside this one, which stays readable until [`Self::replace_with`].
    pub fn successor(&self, head: &Head) -> Result<Self> {
        let next = Self { path: self.path.with_file_name("next.git"), launcher: self.launcher.clone() };
        remove_directory(&next.path)?;
        let created = DirBuilder::new().recursive(true).mode(0o700).create(&next.path);
        created.cause(|| format!("can't create {}", next.path.display()))?;
        let format = if head.commit.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        next.git("init").args(["--quiet", "--bare", "--template=", "--shared=0600", format]).bytes()?;
        Ok(next)
    }

    pub fn replace_with(&self, successor: Self) -> Result<()> {
        remove_directory(&self.path)?;
        fs::rename(&successor.path, &self.path).cause(|| format!("can't replace {}", self.path.display()))
    }

    pub fn git(&self, subcommand: &'static str) -> Git {
        Git::new(&self.path, subcommand, &self.launcher)
    }

    pub fn exists(&self) -> bool {
        self.path.exists()
    }

    pub fn mark_damaged(&self) {
        // Whoever found the damage reports it, and can do no more if this fails too.
        let _ = fs::write(self.path.join(DAMAGED), "");
    }

    /// Where it stands, unless it is missing or damaged.
    pub fn head(&self) -> Option<Head> {
        if !self.exists() || self.path.join(DAMAGED).exists() {
            return None;
        }
        let listing = self.git("rev-parse").args(["HEAD^{commit}", "HEAD^{tree}", "--symbolic-full-name", "HEAD"]);
        let listing = listing.text().ok()?;
        let [commit, _, name] = listing.lines().collect::<Vec<_>>()[..] else { return None };
        Some(Head { branch: name.strip_prefix("refs/heads/")?.into(), commit: commit.into() })
    }

    /// The commit that `revision` names, if the mirror has it.
    pub fn resolve(&self, revision: &str) -> Option<String> {
        let parse = self.git("rev-parse").args(["--verify", "--end-of-options", &format!("{revision}^{{commit}}")]);
        Some(parse.text().ok()?.trim_end().to_owned())
    }

    pub fn fetch(&self, remote: &Remote, branch: &str, depth: Depth) -> Result<()> {
        let depth = match depth {
            Depth::Connected => "--update-shallow".into(),
            Depth::Latest(commits) => format!("--depth={commits}"),
            Depth::Further(commits) => format!("--deepen={commits}"),
            Depth::Whole => format!("--depth={}", i32::MAX),
        };
        let fetch = self.git("fetch").args(["--quiet", "--no-write-fetch-head", "--no-recurse-submodules", &depth]);
        remote.reach(fetch).args([format!("+refs/heads/{branch}:refs/heads/{branch}")]).bytes().map(drop)
    }

    /// Makes `branch` the only one, so that its former name doesn't answer with old files.
    pub fn follow(&self, branch: &str, former: Option<&str>) -> Result<()> {
        if former != Some(branch) {
            self.git("symbolic-ref").args(["HEAD", &format!("refs/heads/{branch}")]).bytes()?;
            if let Some(former) = former {
                self.git("update-ref").args(["-d", &format!("refs/heads/{former}")]).bytes()?;
            }
        }
        Ok(())
    }

    /// The time of the newest commit whose parents it lacks. `None` if it has the whole history.
    pub fn horizon(&self) -> Result<Option<i64>> {
        let Ok(edge) = fs::read_to_string(self.path.join("shallow")) else { return Ok(None) };
        let listing = self.git("rev-list").args(["--no-walk", "--timestamp", "--stdin"]).lines(edge.lines()).text()?;
        Ok(listing.lines().filter_map(|line| line.split(' ').next()?.parse().ok()).max())
    }

    /// Removes the locks and half-written packs of a git that was killed. The caller holds the integration's lock.
    pub fn tidy(&self) {
        let mut directories = vec![self.path.clone(), self.path.join("objects/pack")];
        while let Some(directory) = directories.pop() {
            for entry in fs::read_dir(directory).into_iter().flatten().flatten() {
                let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
                let in_refs = path.starts_with(self.path.join("refs"));
                if name.ends_with(".lock") || (name.starts_with("tmp_") && !in_refs) {
                    // If it stays, the fetch fails and the mirror is replaced.
                    let _ = fs::remove_file(path);
                } else if in_refs {
                    directories.push(path);
                }
            }
        }
    }
}
