//! `muse approvals --watch`: the queues and the denials of one project, or of all.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::alert::alert_user;
use super::card::Extent;
use super::listing::{list_projects, print_approvals};
use super::prompt::{Choice, POLL_INTERVAL, QueuePosition, Terminal};
use crate::audit::{Entry, Filter, Reader};
use crate::cli::Context;
use crate::cli::audit::format_row;
use crate::cli::output::{note, print_status, report, write_stderr};
use crate::cli::style::Palette;
use crate::config::{AllowEntry, Verdict, format_allow_commands};
use crate::error::{Error, Result};
use crate::sentinel::consent::{ConsentAdmin, Notification, UNLISTED_REASON};
use crate::store::consent::Approval;
use crate::vault::Project;

/// How often `--all` looks for new projects, and retries those that failed.
const DISCOVERY_INTERVAL: Duration = Duration::from_secs(2);
/// Each project costs a transaction and a scan of its audit directory for each poll.
const POLL_INTERVAL_PER_PROJECT: Duration = Duration::from_millis(25);
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(1);
/// Of one project in one poll, so that a flood can't delay a question.
const MAX_DENIALS_PER_POLL: usize = 200;

struct WatchedProject {
    admin: ConsentAdmin,
    denials: Reader,
    /// The pending approvals that were shown.
    seen_ids: HashSet<String>,
    _watcher_lock: File,
}

impl WatchedProject {
    fn open(project: &Project) -> Result<Self> {
        let admin = ConsentAdmin::new(project);
        let filter = Filter { verdict: Some(Verdict::Deny), ..Filter::default() };
        let denials = Reader::new(&project.state_dir, filter, Some(0))?;
        Ok(Self { _watcher_lock: admin.register_watcher()?, admin, denials, seen_ids: HashSet::new() })
    }

    /// The new denials, and the pending approvals that haven't been shown.
    fn poll_changes(&mut self) -> Result<(Vec<Entry>, Vec<Approval>)> {
        let denials = std::iter::from_fn(|| self.denials.next(false).transpose());
        let denials = denials.take(MAX_DENIALS_PER_POLL).collect::<Result<_>>()?;
        let mut pending = self.admin.list_pending_approvals()?;
        self.seen_ids.retain(|id| pending.iter().any(|approval| approval.id == *id));
        pending.retain(|approval| !self.seen_ids.contains(&approval.id));
        Ok((denials, pending))
    }
}

pub struct Watcher<'a> {
    context: &'a Context,
    /// It watches every project, and so names them.
    is_global: bool,
    extent: Extent,
    terminal: Option<Terminal>,
    /// By state directory.
    projects: BTreeMap<PathBuf, WatchedProject>,
    /// The state directories whose failure was reported.
    failed: HashSet<PathBuf>,
}

impl<'a> Watcher<'a> {
    pub fn new(context: &'a Context, is_global: bool, extent: Extent) -> Self {
        let terminal = Terminal::on_stdin().filter(|_| !context.out.json);
        Self { context, is_global, extent, terminal, projects: BTreeMap::new(), failed: HashSet::new() }
    }

    /// Returns when the user quits.
    pub fn watch_queues(mut self) -> Result<()> {
        self.discover_projects()?;
        let (mut discovered_at, mut is_announced) = (Instant::now(), self.context.out.json);
        loop {
            if self.is_global && discovered_at.elapsed() >= DISCOVERY_INTERVAL {
                self.discover_projects()?;
                discovered_at = Instant::now();
            }
            let pending = self.poll_projects()?;
            if pending.is_empty() && !std::mem::replace(&mut is_announced, true) {
                print_status("waiting for requests; Ctrl-C stops");
            }
            let interval =
                (POLL_INTERVAL_PER_PROJECT * self.projects.len() as u32).clamp(POLL_INTERVAL, MAX_POLL_INTERVAL);
            match (&mut self.terminal, pending.first()) {
                (Some(terminal), Some((state_directory, approval))) => {
                    let watched = self.projects.get_mut(state_directory).expect("it was just polled");
                    let Approval { id, connector, request, .. } = approval;
                    alert_user(&Notification { id, connector, request }.format_message());
                    let position = QueuePosition { remaining_count: pending.len() - 1, names_project: self.is_global };
                    if terminal.prompt_from_queue(&watched.admin, id, self.extent, position)? == Choice::Quit {
                        return Ok(());
                    }
                    watched.seen_ids.insert(id.clone());
                    is_announced = false;
                }
                (Some(terminal), None) => {
                    if terminal.wait_for_quit(interval)? {
                        return Ok(());
                    }
                }
                (None, _) => {
                    let rows = pending.iter().map(|(directory, approval)| (&self.projects[directory].admin, approval));
                    print_approvals(self.context, &rows.collect::<Vec<_>>(), self.extent, self.is_global)?;
                    for (directory, approval) in pending {
                        self.projects.entry(directory).and_modify(|watched| _ = watched.seen_ids.insert(approval.id));
                    }
                    std::thread::sleep(interval);
                }
            }
        }
    }

    fn discover_projects(&mut self) -> Result<()> {
        let mut projects = list_projects(self.context, self.is_global)?;
        self.projects.retain(|directory, _| projects.iter().any(|project| project.state_dir == *directory));
        projects.retain(|project| !self.projects.contains_key(&project.state_dir));
        for project in projects {
            match WatchedProject::open(&project) {
                Ok(watched) => _ = self.projects.insert(project.state_dir, watched),
                Err(error) => self.handle_failure(&project, error)?,
            }
        }
        Ok(())
    }

    /// Prints the new denials. Returns the approvals to show, oldest first, with their state directories.
    fn poll_projects(&mut self) -> Result<Vec<(PathBuf, Approval)>> {
        let (mut pending, mut failures) = (Vec::new(), Vec::new());
        for (directory, watched) in &mut self.projects {
            match watched.poll_changes() {
                Ok((denials, approvals)) => {
                    print_denials(&denials, self.is_global.then_some(&watched.admin.project));
                    pending.extend(approvals.into_iter().map(|approval| (directory.clone(), approval)));
                }
                Err(error) => failures.push((watched.admin.project.clone(), error)),
            }
        }
        failures.into_iter().try_for_each(|(project, error)| self.handle_failure(&project, error))?;
        pending.sort_by_key(|(_, approval)| approval.time);
        Ok(pending)
    }

    /// One broken project doesn't stop the watcher of all.
    fn handle_failure(&mut self, project: &Project, error: Error) -> Result<()> {
        if !self.is_global {
            return Err(error);
        }
        self.projects.remove(&project.state_dir);
        if self.failed.insert(project.state_dir.clone()) {
            report(&Error { message: format!("can't watch {}: {error}", project.root.display()), ..error });
        }
        Ok(())
    }
}

/// On stderr, since stdout is the stream of approvals. `project` is named if there are several.
fn print_denials(denials: &[Entry], project: Option<&Project>) {
    if denials.is_empty() {
        return;
    }
    project.iter().for_each(|project| note(format_args!("in {}:", project.root.display())));
    let (zone, palette) = (jiff::tz::TimeZone::system(), Palette::for_stderr());
    denials.iter().for_each(|entry| write_stderr(&format_row(entry, &zone, palette)));
    let unlisted = denials.iter().filter(|entry| entry.reason.as_deref() == Some(UNLISTED_REASON));
    let entries: Vec<_> = unlisted
        .filter_map(|it| Some(AllowEntry::from_request(it.method.as_ref()?, it.host.as_ref()?, it.path.as_ref()?)))
        .collect();
    let config_file = project.map(|project| project.config_file.to_string_lossy());
    let flag =
        config_file.and_then(|path| Some(format!(" --config {}", shlex::try_quote(&path).ok()?))).unwrap_or_default();
    format_allow_commands(&entries).iter().for_each(|command| note(format_args!("  to allow it: {command}{flag}")));
}
