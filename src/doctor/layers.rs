//! Checks the organisation policy, the user config and the commands that give secrets.

use super::report::{CheckResult, CheckStatus};
use crate::error::{Error, Result};
use crate::vault::{KeySource, Project, check_command, get_renewal_error};

/// One result for each of these that is in use. It runs the master key's command, and no credential's.
pub fn check_layers(project: Option<&Project>, user: Option<&Project>) -> Vec<CheckResult> {
    let Some(any_project) = project.or(user) else { return Vec::new() };
    let mut results = Vec::new();
    match any_project.load_organisation_layers() {
        Ok(layers) => {
            let paths = layers.iter().map(|layer| format!("{} is in force", layer.path.display()));
            results.extend(paths.map(|detail| create_result("organisation policy", Ok(detail))));
        }
        Err(error) => results.push(create_result("organisation policy", Err(error))),
    }
    if let KeySource::Command(_) = &any_project.home.key {
        let outcome = any_project.home.load_key().map(|_| "its command prints an age identity".into());
        results.push(create_result("master key", outcome));
    }
    if let Some(user) = user.filter(|user| user.exists()) {
        let outcome = user.load_own_state().map(|applied| match applied.matches_file(&user.config_file) {
            true => format!("{} is applied", user.config_file.display()),
            false => format!("{} differs from what was applied; see `muse plan --user`", user.config_file.display()),
        });
        results.push(create_result("user config", outcome));
    }
    for project in user.into_iter().chain(project.filter(|project| !project.is_user_config())) {
        results.extend(check_commands(project).unwrap_or_default());
    }
    results
}

fn check_commands(project: &Project) -> Result<Vec<CheckResult>> {
    let applied = project.load_own_state()?;
    let results = applied.list_slots()?.into_iter().filter_map(|slot| {
        let reference = slot.reference?;
        let command = check_command(project, &reference.list_command_words()?, None, &applied.config.exec.writable);
        let outcome = match (command, get_renewal_error(&applied, &slot.service)) {
            (Err(rejection), _) => Err(rejection.to_error(&reference.get_label())),
            (Ok(_), Some(error)) => Err(Error::failed(error)),
            (Ok(command), None) => Ok(format!("runs {}", command.program.display())),
        };
        let prefix = if project.is_user_config() { "user:" } else { "" };
        Some(create_result(&format!("command of {prefix}{}", slot.name), outcome))
    });
    Ok(results.collect())
}

fn create_result(check: &str, outcome: Result<String>) -> CheckResult {
    let (status, detail) = match outcome {
        Ok(detail) => (CheckStatus::Ok, detail),
        Err(error) => (CheckStatus::Failed, error.message),
    };
    CheckResult { check: check.into(), status, detail }
}
