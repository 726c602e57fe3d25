//! What the path policy, the secret scan and the guard need from git: its process, directories and config syntax.

mod command;
mod config;
mod directories;
mod index_command;
mod repository;

pub use command::{GIT_TIMEOUT, Git, ProcessLimit, split_records};
pub use config::{Section, contains_word, parse_sections};
pub use directories::{
    ALTERNATES_FILE, find_common_directory, find_enclosing_git_directory, find_git_directories, find_worktree_entry,
    is_object_store, read_alternates, resolve_git_entry,
};
pub use index_command::run_index_command;
pub use repository::{Repository, find_project_repository, find_repository};
