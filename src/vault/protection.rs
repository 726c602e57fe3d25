//! Keeps the agent from writing what decides policy or runs outside the sandbox.

use std::path::{Path, PathBuf};

use super::command::{CheckedCommand, CommandRejection};
use super::contents::AppliedState;
use super::key::KeySource;
use super::location::list_agent_directories;
use super::merge::list_commands;
use super::project::Project;
use super::workspace::record_workspace;
use super::writable::WritableDirectories;
use crate::error::{Error, Result};

/// Finds the program of `words`, and checks that no agent on this machine may write it or its file arguments.
///
/// `writable` is `[exec] writable`.
pub fn check_command(
    project: &Project,
    words: &[String],
    pinned_program: Option<&Path>,
    writable: &[PathBuf],
) -> Result<CheckedCommand, CommandRejection> {
    let directories =
        [list_agent_directories(project.home.states.as_deref(), project.list_work_trees()), writable.to_vec()].concat();
    CheckedCommand::check_words(words, pinned_program, &WritableDirectories::new(&project.root, directories))
}

/// Runs before an agent starts, since only then are the directories of all layers known together.
pub fn protect_layers(project: &Project, applied: &AppliedState) -> Result<()> {
    record_workspace(project)?;
    let user_directory = project.home.keys.as_deref().filter(|directory| {
        applied.config.exec.writable.iter().chain([&project.root]).any(|writable| directory.starts_with(writable))
    });
    // The sandbox hides only what exists.
    user_directory.map(crate::fs::create_private_directory).transpose()?;

    // The apply has checked the notifier against the directories that it knew.
    let has_new_directories = project.is_user_config() || applied.layers.has_user_state;
    let mut commands =
        [list_commands(&applied.config, has_new_directories), applied.layers.user_commands.clone()].concat();
    if let KeySource::Command(command) = &project.home.key {
        commands.push(command.get_words().to_vec());
    }
    if commands.is_empty() && applied.layers.organisations.is_empty() {
        return Ok(());
    }
    let mut relocated = applied.clone();
    relocated.move_to(&project.root);
    let directories = [project.list_work_trees(), relocated.config.exec.writable].concat();
    // Relative arguments don't refer to the project, whose files the agent could name to prevent the next start.
    let writable = WritableDirectories::new(Path::new("/"), directories);
    if let Some(layer) = applied.layers.organisations.iter().find(|layer| writable.contains_path(&layer.path)) {
        return Err(Error::failed(format!("the agent could write {}", layer.name))
            .help("move it out of the project, or remove its directory from `[exec] writable`"));
    }
    for words in commands {
        if let Err(rejection @ CommandRejection::Writable(_)) = CheckedCommand::check_words(&words, None, &writable) {
            return Err(rejection.to_error(&format!("the command `{}`", words.join(" "))));
        }
    }
    Ok(())
}
