//! Process attributes that keep secrets and children from outliving muse.

use std::process::Command;

/// Keeps this process's memory out of core files and away from the user's other processes.
pub fn forbid_core_dumps() {
    // Neither call can fail with these arguments. The flag ends at `exec`, so a child's own limits are unaffected.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    #[cfg(not(target_os = "linux"))]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
    }
}

/// On Linux, has the kernel kill the command when the thread that spawns it ends.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn die_with_parent(command: &mut Command) {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};
        let parent = getpid();
        let ask = move || {
            set_parent_process_death_signal(Some(Signal::KILL))?;
            // The parent may have died before the request was made.
            if getppid() == Some(parent) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
        };
        // SAFETY: the closure makes two system calls, and neither allocates nor locks.
        unsafe { std::os::unix::process::CommandExt::pre_exec(command, ask) };
    }
}
