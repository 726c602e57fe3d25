//! Sources become observations, each exactly once.

mod documents;
mod faults;
mod feed;
mod feed_gaps;
mod folder;
mod git;
mod git_http;
mod migration;
mod prometheus;
mod repo;
mod reverts;
mod scheduler;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use crate::support::fixtures::integrations::*;
use crate::support::{CommandOutput, TestEnvironment};

impl<'a> Repo<'a> {
    /// One that the environment follows as `app`.
    pub fn create_polled(env: &'a TestEnvironment) -> Self {
        let repo = Self::new(env, "app");
        env.apply_config(&repo.build_config());
        repo
    }

    fn build_config(&self) -> String {
        format!("[integrations.app]\nkind = 'git'\nurl = 'file://{}'\n", self.path.display())
    }

    /// Adds many commits to `main` quickly, and returns their subjects.
    fn commit_many(&self, numbers: std::ops::Range<usize>) -> Vec<String> {
        let subjects: Vec<_> = numbers.map(|number| format!("change {number}")).collect();
        let mut from = self.run_git(&["for-each-ref", "--format=from %(objectname)", "refs/heads/main"]);
        let mut stream = String::new();
        for subject in &subjects {
            let data = format!("data {}\n{subject}\n", subject.len());
            let from = if from.is_empty() { String::new() } else { std::mem::take(&mut from) + "\n" };
            let committer = format!("committer Author <author@example.com> {}", self.advance_clock());
            stream += &format!("commit refs/heads/main\n{committer}\n{data}{from}M 644 inline log.txt\n{data}\n");
        }
        self.run_git_with_input(&["fast-import", "--quiet"], &stream);
        self.run_git(&["reset", "--hard"]);
        subjects
    }
}

fn get_mirror_path(env: &TestEnvironment) -> PathBuf {
    fs::read_dir(env.get_state_directory().join("mirrors")).unwrap().next().unwrap().unwrap().path().join("current.git")
}
