//! The watchdog: the supervisor's parent, which cleans up when muse, or its whole process group, is killed.

use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, setsid, waitpid};

use super::supervisor::Supervisor;
use crate::error::Result;
#[cfg(target_os = "linux")]
use crate::sandbox::backend::tree;
use crate::sandbox::channel::{Channel, Message};

/// Forks the supervisor and waits for it. `muse` releases the watchdog with [`Message::Ready`].
pub fn run_watchdog(mut supervisor: Supervisor, muse: &Channel) {
    match become_subreaper().and_then(|()| supervisor.backend.spawn_supervisor()) {
        Ok(None) => supervisor.run_until_exit(),
        Ok(Some(pid)) => watch_supervisor(pid, supervisor, muse),
        Err(error) => supervisor.muse.send_error(&error),
    }
}

/// Processes that outlive a killed supervisor become the watchdog's children. The supervisor inherits its name.
fn become_subreaper() -> Result<()> {
    #[cfg(target_os = "linux")]
    {
        tree::rename_process();
        tree::adopt_orphans()?;
    }
    Ok(())
}

fn watch_supervisor(pid: Pid, supervisor: Supervisor, muse: &Channel) {
    let Supervisor { backend, spec, muse: supervisor_channel, session_directory, .. } = supervisor;
    // It may hold listeners, which only the supervisor serves.
    drop(backend);
    // It can't fail: a forked process leads no process group.
    let _ = setsid();
    let _ = muse.send(Message::Ready, None);
    let _ = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
    #[cfg(target_os = "linux")]
    tree::kill_descendants();
    // Only now does muse see that a killed supervisor has gone, so its cleanup can't race with the agent.
    drop(supervisor_channel);
    if muse.receive().is_err() {
        (spec.clean_up)();
        let _ = session_directory.map(std::fs::remove_dir_all);
    }
}
