//! Derives the sandbox's policy from the applied state.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::environment::SessionEnvironment;
use super::summary::format_line;
use crate::boundary::{Boundary, Snapshot};
use crate::error::{Error, Result};
use crate::fs::get_xdg_directory;
use crate::sandbox::secret_scan::{self, CacheKey, RunningMonitor, ScanSettings, SecretMonitor};
use crate::sandbox::{
    Environment, GuardInputs, IsolationLevel, Layout, LayoutInputs, Network, ProjectGuard, Repository, Sandbox,
    SecretDetector, Spec, Termination, UserAuthorities, check_repository_config, find_project_repository,
    list_login_ports, protect_project,
};
use crate::secret::{Secret, sha256_hex};
use crate::tls::trust_user_roots;
use crate::url::HostPattern;
use crate::vault::{AppliedState, Project, protect_layers};

pub struct SandboxPlan<'a> {
    pub environment: Environment,
    pub layout: Layout,
    pub network: Network,
    /// `None` where nothing is confined.
    guard: Option<ProjectGuard>,
    /// `None` also where no secret is stored.
    monitor: Option<SecretMonitor>,
    /// The secrets that the scan looks for, and that the supervisor substitutes.
    snapshot: Arc<Snapshot>,
    boundary: &'a Boundary,
    user_authorities: UserAuthorities,
    level: Option<IsolationLevel>,
    command: &'a [OsString],
}

pub struct RunOutcome {
    /// An error if the monitor killed the command.
    pub termination: Result<Termination>,
    /// For the summary.
    pub notes: Vec<String>,
}

impl<'a> SandboxPlan<'a> {
    pub fn new(boundary: &'a Boundary, level: Option<IsolationLevel>, command: &'a [OsString]) -> Result<Self> {
        let snapshot = boundary.get_cached_snapshot();
        let (project, applied, detector) = (&boundary.project, &snapshot.applied, create_detector(&snapshot));
        let repository = find_project_repository(&project.root);
        // At every level, also `none`.
        repository.iter().try_for_each(|repository| check_repository_config(repository, &detector))?;
        let (layout, guard, monitor) = match level {
            Some(IsolationLevel::None) => (Layout::default(), None, None),
            _ => {
                let (layout, guard, monitor) =
                    plan_file_system(project, applied, repository.as_ref(), &command[0], &detector)?;
                (layout, Some(guard), monitor)
            }
        };
        // A variable that gets a new value needs no mention in the summary.
        let connectors = snapshot.routes.connectors.iter();
        let replaced = connectors.flat_map(|connector| &connector.env).chain(applied.config.exec.env.keys());
        let replaced = replaced.chain(applied.extracted_variables.keys());
        let removed = applied.list_source_variables().chain(replaced.map(String::as_str)).collect();
        let environment = Environment::inherit(&applied.config.exec, &removed, &detector);
        let network = plan_network(boundary, &snapshot, &layout);
        let user_authorities = UserAuthorities::load(&layout);
        trust_user_roots(user_authorities.from_protected_files.clone());
        Ok(Self { environment, layout, guard, monitor, snapshot, network, boundary, user_authorities, level, command })
    }

    /// The watchdog calls `print_note` with the guard's report if muse is killed.
    pub fn create_sandbox(&self, observations: Option<&str>, print_note: &dyn Fn(&str)) -> Result<Sandbox> {
        let session =
            SessionEnvironment::new(self.boundary, &self.network, &self.layout, &self.user_authorities, observations);
        let snapshot = &self.snapshot;
        let spec = Spec {
            command: self.command,
            environment: &self.environment,
            layout: &self.layout,
            network: &self.network,
            populate_environment: &|info, environment| session.populate_environment(info, environment),
            substitute_secrets: &|bytes| {
                secret_scan::substitute_secrets(bytes, &self.list_surrogates(snapshot), &create_detector(snapshot))
            },
            clean_up: &|| self.finish_guard(print_note),
        };
        Sandbox::create(self.level, &spec).inspect(|sandbox| self.boundary.admit_sandbox(sandbox.level))
    }

    /// Runs the command, and then passes the guard's report to `print_note`, also after a failure.
    pub fn run_command(&self, sandbox: &mut Sandbox, print_note: &dyn Fn(&str)) -> Result<RunOutcome> {
        let (level, mut running_monitor) = (sandbox.level, None);
        let mut run_command = || {
            sandbox.run_command(&|note| print_note(&format_line(note)), |supervisor| {
                if let Some(monitor) = &self.monitor {
                    let snapshot = self.snapshot.clone();
                    let thread =
                        monitor.start_thread(&self.layout, level, supervisor, snapshot, |it| create_detector(it));
                    running_monitor = Some(thread?);
                }
                Ok(())
            })
        };
        let result = match &self.guard {
            Some(guard) => guard.supervise_command(level, run_command),
            None => run_command(),
        };
        // First, because the monitor's report may wait for git.
        self.finish_guard(print_note);
        let (monitor_notes, error) = running_monitor.map(RunningMonitor::collect_report).unwrap_or_default();
        let notes = [self.layout.notes.clone(), monitor_notes].concat();
        Ok(RunOutcome { termination: error.map_or(Ok(result?), Err), notes })
    }

    fn finish_guard(&self, print_note: &dyn Fn(&str)) {
        self.guard.iter().flat_map(ProjectGuard::finish).for_each(|line| print_note(&format_line(&line)));
    }

    /// Each token for which the agent has a surrogate, with that surrogate.
    fn list_surrogates<'s>(&self, snapshot: &'s Snapshot) -> Vec<(&'s Secret, String)> {
        let get_token = |connector| snapshot.applied.get_credential(&connector)?.token.as_ref();
        let surrogates = self.boundary.list_surrogates().into_iter();
        surrogates.filter_map(|(connector, surrogate)| Some((get_token(connector)?, surrogate))).collect()
    }
}

fn create_detector(snapshot: &Snapshot) -> SecretDetector<'_> {
    SecretDetector { scrubber: snapshot.get_scrubber(), secrets: snapshot.applied.list_secrets().collect() }
}

fn plan_file_system(
    project: &Project,
    applied: &AppliedState,
    repository: Option<&Repository>,
    program: &OsStr,
    detector: &SecretDetector,
) -> Result<(Layout, ProjectGuard, Option<SecretMonitor>)> {
    protect_layers(project, applied)?;
    let workspace_directory = project.get_workspace_directory();
    // Created first: the layout hides only what exists.
    let runs_directory = project.create_runs_directory()?;
    // The apply may have been made in another working tree.
    let mut relocated = applied.clone();
    relocated.move_to(&project.root);
    let exec = relocated.config.exec.clone();
    // git must not be found in a directory that the agent of either working tree can write.
    relocated.config.exec.writable.extend_from_slice(&applied.config.exec.writable);
    let search_path = project.build_search_path(&relocated.config);
    let inputs = LayoutInputs {
        project: &project.root,
        repository,
        agent_home: get_agent_home(&workspace_directory)?,
        private_paths: [project.list_hidden_paths(applied), project.list_private_paths()].concat(),
        ledger_directory: runs_directory.with_file_name(".writable"),
        exec: &exec,
        program,
    };
    let scan_settings = ScanSettings {
        cache_directory: workspace_directory.join("scan"),
        cache_key: CacheKey::derive(applied),
        search_path: search_path.clone(),
    };
    let cache_file = workspace_directory.join("gitlinks");
    let guard_inputs = GuardInputs { project: &project.root, runs_directory, search_path, cache_file };
    protect_project(&inputs, &scan_settings, guard_inputs, detector)
}

/// Under `XDG_DATA_HOME`, because the state directory is out of the agent's reach.
pub fn get_agent_home(state_directory: &Path) -> Result<PathBuf> {
    let data = get_xdg_directory("XDG_DATA_HOME", ".local/share");
    let data = data.ok_or_else(|| Error::usage("there is no home folder to keep the agent's in").help("set HOME"))?;
    Ok(data.join("homes").join(&sha256_hex(state_directory.as_os_str().as_bytes())[..16]))
}

fn plan_network(boundary: &Boundary, snapshot: &Snapshot, layout: &Layout) -> Network {
    let (applied, connectors) = (&snapshot.applied, &snapshot.routes.connectors);
    let (egress, mut exec) = (&applied.config.egress, applied.config.exec.clone());
    let uses_login = |kind: &str| connectors.iter().any(|it| it.kind.name == kind && applied.uses_agent_login(it));
    exec.publish_ports.extend(list_login_ports(layout, uses_login));
    let origins = boundary.list_origins().into_iter();
    let origins = origins.map(|origin| HostPattern { host: origin.host, wildcard: false, port: Some(origin.port) });
    let inspected: Vec<_> = origins.chain(egress.read.iter().map(|rule| rule.host.clone())).collect();
    Network::new(&inspected, &egress.tunnel, &exec)
}
