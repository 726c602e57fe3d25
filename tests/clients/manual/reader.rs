//! Follows one page from top to bottom, entering each of its commands as it is written.

use std::path::PathBuf;

use super::pages;
use super::shell::{Entered, Shell};
use crate::support::TestEnvironment;

/// The starts of the commands that no test runs, and why.
pub const NOT_RUN: [(&str, &str); 2] = [
    ("cargo test", "it runs these tests"),
    ("just bench", "it builds in release mode, and then needs an idle machine for minutes"),
];

pub struct Reader {
    page: PathBuf,
    commands: Vec<String>,
    next: usize,
    shell: Option<Shell>,
}

impl Reader {
    pub fn of(page: PathBuf) -> Self {
        let mut commands = pages::list_commands(&page);
        commands.retain(|command| !NOT_RUN.iter().any(|(start, _)| command.starts_with(start)));
        Self { page, commands, next: 0, shell: None }
    }

    /// The first of the page's `toml` blocks that holds `text`.
    #[track_caller]
    pub fn toml(&self, text: &str) -> String {
        let block = pages::list_code_blocks(&self.page, "toml").into_iter().find(|block| block.contains(text));
        block.expect("the page has no such TOML")
    }

    /// Opens a new terminal, in the project and with the environment that `environment` has now.
    pub fn sit_at(&mut self, env: &TestEnvironment) {
        self.shell = Some(Shell::open(env));
    }

    /// Enters the page's next command. `part` is some of it, so that a scene can't get out of step with its page.
    #[track_caller]
    pub fn run(&mut self, part: &str) -> Entered<'_> {
        self.run_with(part, "")
    }

    /// Like [`Reader::run`], with `more` after `part`.
    #[track_caller]
    pub fn run_with(&mut self, part: &str, more: &str) -> Entered<'_> {
        let command = self.commands.get(self.next).cloned().unwrap_or_default();
        assert!(command.contains(part), "the scene expects `{part}`, but the page goes on with `{command}`");
        self.next += 1;
        self.aside(&command.replacen(part, &format!("{part}{more}"), 1))
    }

    /// Enters a command that isn't in the page's blocks.
    pub fn aside(&mut self, line: &str) -> Entered<'_> {
        self.shell.as_mut().expect("the scene has opened no terminal").enter(line)
    }

    pub fn go_back(&mut self, commands: usize) {
        self.next -= commands;
    }

    #[track_caller]
    pub fn assert_finished(self) {
        let left = &self.commands[self.next..];
        assert!(left.is_empty(), "no scene runs these commands of {}: {left:#?}", self.page.display());
    }
}
