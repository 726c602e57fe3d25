//! Repeats the scan while the command runs, for stored secrets that arrive meanwhile.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::time::{ClockId, clock_gettime};

use super::cache::Cache;
use super::context::{ScanContext, ScanPhase, ScanSettings};
use super::files::Root;
use super::progress::Progress;
use super::project::{ProjectFindings, scan_project};
use super::remembered::remember_file;
use super::report::{check_repositories, describe_exposed_files, is_git_file, scrub_error};
use crate::error::{Cause, Error, Result};
use crate::sandbox::channel::{Channel, Message};
use crate::sandbox::level::IsolationLevel;
use crate::sandbox::path_list::encode_paths;
use crate::sandbox::paths::Layout;
use crate::sandbox::secret_detector::SecretDetector;
use crate::sandbox::walk::DirectoryIndex;

const MIN_SCAN_INTERVAL: Duration = Duration::from_secs(1);
/// The interval after a scan is this multiple of its CPU time, which limits the monitor to 1% of a core.
const INTERVAL_PER_CPU_TIME: u32 = 100;

/// What the scan before the run leaves for the later ones.
#[derive(Clone)]
pub struct SecretMonitor {
    pub(super) settings: ScanSettings,
    pub(super) roots: Vec<Root>,
    pub(super) cache_file: PathBuf,
}

enum Event {
    Covered(PathBuf),
    /// The command is about to be killed, and the thread will return the reason.
    Terminating,
}

/// Dropping it stops the thread, without waiting for a scan in progress.
pub struct RunningMonitor {
    _stop_sender: Sender<()>,
    events: Receiver<Event>,
    thread: JoinHandle<Option<Error>>,
}

struct MonitorThread {
    monitor: SecretMonitor,
    layout: Layout,
    level: IsolationLevel,
    supervisor: Channel,
    events: Sender<Event>,
    covered_files: BTreeSet<PathBuf>,
}

impl SecretMonitor {
    /// `create_detector(&secrets)` must recognize the secrets that the supervisor substitutes.
    pub fn start_thread<T: Send + 'static>(
        &self,
        layout: &Layout,
        level: IsolationLevel,
        supervisor: Channel,
        secrets: T,
        create_detector: fn(&T) -> SecretDetector<'_>,
    ) -> Result<RunningMonitor> {
        let ((stop_sender, stop_receiver), (event_sender, events)) = (mpsc::channel(), mpsc::channel());
        let mut layout = layout.clone();
        if level == IsolationLevel::Namespaces {
            layout.hidden.extend(layout.hidden_once_created.clone());
        }
        let (monitor, covered_files) = (self.clone(), BTreeSet::new());
        let state = MonitorThread { monitor, layout, level, supervisor, events: event_sender, covered_files };
        let thread = thread::Builder::new()
            .name("secret-monitor".into())
            .spawn(move || state.repeat_scans(&create_detector(&secrets), &stop_receiver))
            .cause(|| "can't start the thread that scans for stored credentials")?;
        Ok(RunningMonitor { _stop_sender: stop_sender, events, thread })
    }
}

impl RunningMonitor {
    /// Returns the notes for the user, and the error if the monitor killed the command.
    pub fn collect_report(self) -> (Vec<String>, Option<Error>) {
        let mut notes = Vec::new();
        for event in self.events.try_iter() {
            match event {
                Event::Covered(file) => notes.push(format!(
                    "hid the stored credentials that appeared in {} during the run; they were readable until then",
                    file.display()
                )),
                Event::Terminating => {
                    notes.push("killed the command, because a stored credential became readable during the run".into());
                    let describe_panic = |_| Some(Error::failed("the scan for stored credentials panicked"));
                    return (notes, self.thread.join().unwrap_or_else(describe_panic));
                }
            }
        }
        (notes, None)
    }
}

impl MonitorThread {
    fn repeat_scans(mut self, detector: &SecretDetector, stop_receiver: &Receiver<()>) -> Option<Error> {
        let (mut interval, mut cache) = (MIN_SCAN_INTERVAL, None);
        while stop_receiver.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
            let initial_cpu_time = get_cpu_time();
            self.monitor.settings.cache_key.refresh_time();
            let mut context = ScanContext {
                settings: &self.monitor.settings,
                detector,
                layout: &self.layout,
                phase: ScanPhase::DuringRun,
                cache: cache.take().unwrap_or_else(|| Cache::load(self.monitor.cache_file.clone())),
                progress: Progress::create_hidden(),
            };
            let mut index = DirectoryIndex::new(|_| false);
            let findings = scan_project(&mut context, &mut index, &self.monitor.roots, &BTreeSet::new());
            cache = Some(context.cache.into_next_generation());
            if let Err(error) = self.handle_findings(findings.unwrap_or_default()) {
                return Some(scrub_error(detector, error));
            }
            interval = MIN_SCAN_INTERVAL.max(get_cpu_time().saturating_sub(initial_cpu_time) * INTERVAL_PER_CPU_TIME);
        }
        None
    }

    /// Fails if it has killed the command.
    fn handle_findings(&mut self, mut findings: ProjectFindings) -> Result<()> {
        // git may be writing to a store that can't be read.
        findings.stores.retain(|store| !store.secret_object_ids.is_empty());
        let files = &findings.secret_files;
        if files.is_empty() && findings.stores.is_empty() {
            return Ok(());
        }
        let is_coverable = self.level == IsolationLevel::Namespaces
            && findings.stores.is_empty()
            && !files.iter().any(|file| is_git_file(file));
        if is_coverable && self.request_covers(files).is_ok() {
            return Ok(());
        }
        // Before the error is built, which may take a pass over the history.
        let _ = self.events.send(Event::Terminating);
        let _ = self.supervisor.send(Message::Signal(libc::SIGKILL), None);
        check_repositories(&self.monitor.settings, ScanPhase::DuringRun, &findings)?;
        Err(describe_exposed_files(files))
    }

    /// Repeated after each scan, because a file may have been absent when the supervisor tried to cover it.
    fn request_covers(&mut self, files: &BTreeSet<PathBuf>) -> io::Result<()> {
        for file in files {
            if self.covered_files.insert(file.clone()) {
                // The next session finds the file without this, unless it moves into a skipped directory.
                let _ = remember_file(&self.layout, file);
                let _ = self.events.send(Event::Covered(file.clone()));
            }
        }
        let mut list = tempfile::tempfile_in(&self.monitor.settings.cache_directory)?;
        list.write_all(&encode_paths(files))?;
        self.supervisor.send(Message::CoverFiles, Some(list.as_fd()))
    }
}

/// Of this thread, and of the git processes that have exited.
fn get_cpu_time() -> Duration {
    // SAFETY: zero is a valid value of each field, and the call only writes to the structure.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let convert_time = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let thread_time = Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default();
    thread_time + convert_time(usage.ru_utime) + convert_time(usage.ru_stime)
}
