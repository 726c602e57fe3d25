//! Keeps signals, limits and priorities inside the sandbox.

use rustix::io::Errno;
use rustix::process::Pid;

use super::call::{Answer, Call, Outcome};
use crate::process::fork::get_process_group;
use crate::process::signals::send_to;
use crate::sandbox::backend::linux::tree;

/// Which argument of a call names a process, if one does.
pub fn get_pid_argument_index(call: &Call) -> Option<usize> {
    use libc::*;
    #[allow(non_upper_case_globals)]
    match call.number {
        SYS_kill | SYS_tkill | SYS_tgkill | SYS_rt_sigqueueinfo | SYS_rt_tgsigqueueinfo | SYS_prlimit64 => Some(0),
        SYS_sched_setaffinity | SYS_sched_setattr | SYS_sched_setparam | SYS_sched_setscheduler => Some(0),
        SYS_setpriority | SYS_ioprio_set => Some(1),
        SYS_fcntl => Some(2),
        _ => None,
    }
}

/// Lets a call through if the process that it names is inside.
pub fn check_target_process(call: &Call) -> Outcome {
    match (call.number, call.get_int(get_pid_argument_index(call).ok_or(Errno::NOSYS)?)) {
        (libc::SYS_kill, group @ ..=0) => signal_group(call, group),
        (_, 0) => Ok(Answer::Proceed),
        (_, process @ 1..) => match Pid::from_raw(process) {
            Some(process) if tree::is_descendant(process) => Ok(Answer::Proceed),
            Some(process) if tree::read_status_field(process, "Tgid:").is_none() => Err(Errno::SRCH),
            _ => Err(Errno::PERM),
        },
        _ => Err(Errno::PERM),
    }
}

/// The command shares its process group with muse, and perhaps with the script that started muse.
fn signal_group(call: &Call, group: i32) -> Outcome {
    let signal = call.get_int(1);
    let callers = get_process_group(Some(call.thread));
    // A full-screen program suspends its whole job like this.
    if group == 0 && signal == libc::SIGTSTP {
        return Ok(Answer::Proceed);
    }
    let caller = tree::read_status_field(call.thread, "Tgid:");
    let is_member = |process: &Pid| match group {
        0 => get_process_group(Some(*process)) == callers,
        -1 => Some(*process) != caller,
        _ => get_process_group(Some(*process)) == group.wrapping_neg(),
    };
    let members: Vec<_> = tree::list_descendants().filter(is_member).collect();
    if members.is_empty() {
        return Err(Errno::SRCH);
    }
    // The answer comes first. A call that its own signal interrupted would be made again, without end.
    call.send_response(Ok(Answer::Done));
    members.into_iter().for_each(|member| send_to(member, signal));
    Ok(Answer::Given)
}
