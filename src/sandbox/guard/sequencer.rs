//! The state of an unfinished rebase or cherry-pick, which names programs that `--continue` runs.

use std::collections::BTreeSet;
use std::path::Path;

const REBASE_TODO: &str = "rebase-merge/git-rebase-todo";
const REBASE_STRATEGY: &str = "rebase-merge/strategy";
const OPTIONS: &str = "sequencer/opts";
pub const SEQUENCER_FILES: [&str; 4] = [REBASE_TODO, "sequencer/todo", REBASE_STRATEGY, OPTIONS];

/// Any other name makes git run `git-merge-NAME`.
const BUILT_IN_STRATEGIES: [&str; 6] = ["ort", "recursive", "resolve", "octopus", "ours", "subtree"];

pub fn is_sequencer_file(relative_path: &Path) -> bool {
    SEQUENCER_FILES.iter().any(|name| relative_path == *name)
}

/// Returns `new` without the lines that name a program and that `old` lacks.
pub fn remove_commands(relative_path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let is_built_in = |name: &[u8]| BUILT_IN_STRATEGIES.iter().any(|built_in| name.trim_ascii() == built_in.as_bytes());
    if relative_path == REBASE_STRATEGY {
        return if is_built_in(new) { new.into() } else { b"ort\n".into() };
    }
    let names_program = |line: &[u8]| match line.trim_ascii_start() {
        line if relative_path != OPTIONS => line.starts_with(b"x") || line.starts_with(b"ex"),
        line if let Some(name) = line.strip_prefix(b"strategy = ") => !is_built_in(name),
        line if line.starts_with(b"strategy-option = ") => false,
        line => {
            line.to_ascii_lowercase().windows(8).any(|word| word == b"strategy")
                || line.starts_with(b"[") && line != b"[options]"
        }
    };
    let old_lines: BTreeSet<_> = old.split(|byte| *byte == b'\n').collect();
    let lines = new.split(|byte| *byte == b'\n').filter(|line| !names_program(line) || old_lines.contains(line));
    lines.collect::<Vec<_>>().join(&b'\n')
}
