//! Tries each isolation level, and then each installed HTTP client.

use super::clients::{CLIENTS, Client};
use super::probe_project::ProbeProject;
use super::report::{CheckResult, CheckStatus, Report};
use crate::error::{Error, Result};
use crate::sandbox::IsolationLevel;

/// The clients are tried at `requested_level`, or else at the level that `muse exec` selects.
pub fn run_checks(requested_level: Option<IsolationLevel>) -> Result<Report> {
    let project = ProbeProject::create()?;
    let mut report = check_levels(&project);
    if let Some(level) = requested_level {
        project.run_script(level, "true").map_err(Error::failed)?;
    }
    let level = requested_level.or(report.default_level).unwrap_or(IsolationLevel::None);
    // Even detection runs in the sandbox: an agent may have written a program on PATH.
    let installed = CLIENTS.iter().filter(|client| project.run_script(level, client.detection_script).is_ok());
    report.results.extend(installed.map(|client| check_client(&project, level, client)));
    Ok(report)
}

fn check_levels(project: &ProbeProject) -> Report {
    let (mut results, mut default_level) = (Vec::new(), None);
    for level in IsolationLevel::list_confining() {
        let (status, detail) = match project.run_script(level, "true") {
            Ok(()) if *default_level.get_or_insert(level) == level => {
                (CheckStatus::Ok, "`muse exec` uses this level".into())
            }
            Ok(()) => (CheckStatus::Ok, format!("available with `--isolation {level}`")),
            Err(reason) => (CheckStatus::Unavailable, reason),
        };
        results.push(CheckResult { check: format!("isolation {level}"), status, detail });
    }
    Report { results, default_level }
}

fn check_client(project: &ProbeProject, level: IsolationLevel, client: &Client) -> CheckResult {
    let (status, detail) = match project.run_request_script(level, client.request_script) {
        Ok(()) => (CheckStatus::Ok, format!("reached the service with a surrogate, at level {level}")),
        Err(reason) if level == IsolationLevel::Namespaces => (CheckStatus::Failed, reason),
        Err(reason) => (CheckStatus::Failed, format!("it must obey HTTPS_PROXY at level {level}: {reason}")),
    };
    CheckResult { check: client.name.into(), status, detail }
}
