//! Receives each seccomp notification and dispatches it.

use std::os::fd::OwnedFd;

use rustix::io::Errno;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::CapabilitySet;

use super::address::{Address, read_address};
use super::call::{Answer, Call, NotificationListener, Outcome};
use super::hard_links::WritableTrees;
use super::policy::BrokerPolicy;
use super::shared_memory::SharedMemory;
use super::sockets::{Sockets, create_datagram_pair};
use super::system_v::{ObjectKind, SystemVObjects};
use super::{files, paths, processes, terminals};
use crate::error::{Cause, Result};
use crate::sandbox::backend::linux::syscalls::drop_privileges;

pub fn start_landlock_broker(listener: OwnedFd, policy: BrokerPolicy, system_v: SystemVObjects) -> Result<()> {
    // The broker holds each socket until it is connected. The command has been forked, so its limit is unchanged.
    let hard_limit = getrlimit(Resource::Nofile).maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: hard_limit, maximum: hard_limit });
    spawn_thread(move || {
        let (mut sockets, mut shared_memory) = (Sockets::default(), SharedMemory::default());
        serve_calls(listener, |call| match call.number {
            libc::SYS_socket => sockets.create_socket(call, &policy),
            libc::SYS_socketpair => create_datagram_pair(call),
            libc::SYS_setsockopt => sockets.record_port_reuse(),
            libc::SYS_bind => sockets.bind_socket(call, &policy),
            libc::SYS_listen => sockets.start_listening(call),
            libc::SYS_connect => sockets.connect_socket(call, &policy),
            libc::SYS_ioctl => terminals::open_terminal_peer(call),
            libc::SYS_mq_open => {
                let text = "refused a POSIX message queue: only `--isolation namespaces` has private ones";
                policy.notes.send_note("mq_open", text);
                Err(Errno::NOSYS)
            }
            _ if let Some(operation) = paths::get_path_operation(call) => {
                paths::handle_path_call(call, operation, &policy, &mut shared_memory)
            }
            number if let Some(kind) = ObjectKind::from_call_number(number) => system_v.handle_call(call, kind),
            _ if processes::get_pid_argument_index(call).is_some() => processes::check_target_process(call),
            _ => files::change_metadata(call, &policy),
        });
    })
}

/// `on_bind` receives the port of each `bind` before the kernel does.
pub fn start_namespaces_broker(
    listener: OwnedFd,
    trees: WritableTrees,
    on_bind: impl Fn(u16) + Send + 'static,
) -> Result<()> {
    spawn_thread(move || {
        // Capabilities belong to a thread. With the supervisor's, a link would bypass file modes.
        let is_unprivileged = drop_privileges(CapabilitySet::empty()).is_ok();
        serve_calls(listener, |call| match call.number {
            libc::SYS_kill => processes::check_target_process(call),
            libc::SYS_bind => {
                if let Ok(Address::Internet(address)) = read_address(call) {
                    on_bind(address.port());
                }
                Ok(Answer::Proceed)
            }
            _ if is_unprivileged => trees.link_file(call),
            _ => Ok(Answer::Proceed),
        });
    })
}

fn spawn_thread(serve: impl FnOnce() + Send + 'static) -> Result<()> {
    std::thread::Builder::new().spawn(serve).map(drop).cause(|| "can't start the broker")
}

/// Returns when no process is left.
fn serve_calls(listener: OwnedFd, mut handle_call: impl FnMut(&Call) -> Outcome) {
    let listener = NotificationListener::new(listener);
    while let Some(call) = Call::receive_next(&listener) {
        call.send_response(handle_call(&call));
    }
}
