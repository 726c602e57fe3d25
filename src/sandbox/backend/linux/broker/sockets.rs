//! The agent's sockets. The broker makes each one and keeps a copy until it is connected or listening, so that it can
//! act on the very socket that it evaluated. Taking the caller's copy would need `pidfd_getfd`, which Docker forbids.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Arc;

use rustix::fs::{OFlags, fcntl_getfl, fstat, stat};
use rustix::io::{Errno, Result, ioctl_fionbio};
use rustix::net::sockopt::socket_type;
use rustix::net::{AddressFamily, SocketAddrAny, SocketAddrUnix, SocketFlags, SocketType};
use rustix::net::{bind, connect, getsockname, listen, socket_with, socketpair};
use rustix::process::Pid;

use super::address::{Address, convert_family, get_loopback_address, read_address};
use super::call::{Answer, Call, Outcome, get_fd_path, read_fd_target};
use super::paths::report_shared_directory;
use super::policy::BrokerPolicy;
use crate::sandbox::backend::linux::listeners::{Inode, ListenerTable, has_unix_socket, scan_listeners};
use crate::sandbox::backend::linux::tree;
use crate::sandbox::network::is_stub_address;

const DNS_PORT: u16 = 53;

#[derive(Default)]
pub struct Sockets {
    /// With the process that asked for each.
    held: HashMap<Inode, (Arc<OwnedFd>, Pid)>,
    /// When this many are held, those that their process has closed are let go.
    next_sweep: usize,
    /// The process of the last caller, which is usually that of the next.
    last_process: Option<Pid>,
    listeners: HashSet<Inode>,
    /// The ports of IPv6 listeners that were bound to 127.0.0.1 in place of `::`.
    dual_stack_ports: HashSet<u16>,
    listener_table: OnceCell<ListenerTable>,
    /// Whether a socket may have `SO_REUSEPORT`, and so may share its address with a listener outside.
    has_port_reuse: bool,
    abstract_names: HashMap<(Vec<u8>, SocketType), Inode>,
}

impl Sockets {
    pub fn create_socket(&mut self, call: &Call, policy: &BrokerPolicy) -> Outcome {
        let flags = call.get_int(1) & (libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC);
        let (family, kind) = (call.get_int(0), call.get_int(1) & !flags);
        match (family, kind, call.get_int(2)) {
            (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP) => {}
            (libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_SEQPACKET, _) => {}
            // Lists the machine's addresses. Without privileges it can change nothing, and reach only the kernel.
            (libc::AF_NETLINK, _, libc::NETLINK_ROUTE) => return Ok(Answer::Proceed),
            (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM, _) => return Err(Errno::PROTONOSUPPORT),
            (libc::AF_INET | libc::AF_INET6, libc::SOCK_DGRAM, _) => {
                let text = "refused a UDP socket: if the command needs one, it needs `--isolation namespaces`";
                policy.notes.send_failure_note("udp", text);
                return Err(Errno::ACCESS);
            }
            _ => return Err(Errno::ACCESS),
        }
        if self.held.len() >= self.next_sweep {
            self.sweep();
        }
        let (family, kind) = (AddressFamily::from_raw(family as _), SocketType::from_raw(kind as _));
        let socket = socket_with(family, kind, SocketFlags::from_bits_retain(flags as _) | SocketFlags::CLOEXEC, None)?;
        let (inode, owner) = (fstat(&socket)?.st_ino, self.find_process(call.thread).ok_or(Errno::SRCH)?);
        let given = call.send_descriptor(socket.as_fd(), flags & libc::SOCK_CLOEXEC != 0)?;
        self.held.insert(inode, (Arc::new(socket), owner));
        Ok(given)
    }

    fn find_process(&mut self, thread: Pid) -> Option<Pid> {
        // SAFETY: the call takes numbers. Signal 0 only tests whether the thread belongs to the process.
        let has_thread = |process: &Pid| unsafe { libc::syscall(libc::SYS_tgkill, process.as_raw_pid(), thread.as_raw_pid(), 0) } == 0;
        self.last_process = self.last_process.filter(has_thread).or_else(|| tree::read_status_field(thread, "Tgid:"));
        self.last_process
    }

    /// `setsockopt` with `SO_REUSEPORT`. Another thread can change which socket gets it, so it counts for all.
    pub fn record_port_reuse(&mut self) -> Outcome {
        self.has_port_reuse = true;
        Ok(Answer::Proceed)
    }

    fn sweep(&mut self) {
        let owners: HashSet<_> = self.held.values().map(|(_, owner)| *owner).collect();
        let files = owners.iter().flat_map(|owner| fs::read_dir(format!("/proc/{}/fd", owner.as_raw_nonzero())));
        let open: HashSet<_> = files.flatten().filter_map(|file| Some(stat(file.ok()?.path()).ok()?.st_ino)).collect();
        self.held.retain(|inode, _| open.contains(inode));
        self.next_sweep = 64 + 2 * self.held.len();
    }

    fn socket(&self, call: &Call) -> Result<(Inode, Option<Arc<OwnedFd>>)> {
        let inode = fstat(call.open_descriptor(call.get_int(0))?)?.st_ino;
        Ok((inode, self.held.get(&inode).map(|(socket, _)| socket.clone())))
    }

    /// Binds to loopback what asks for every address.
    pub fn bind_socket(&mut self, call: &Call, policy: &BrokerPolicy) -> Outcome {
        let address = read_address(call)?;
        if let Address::Path(path) = &address {
            report_shared_directory(Path::new(OsStr::from_bytes(path)), policy);
        }
        let (Address::Internet(mut address), (_, Some(socket))) = (address, self.socket(call)?) else {
            // Landlock judges a path. A caller that swaps in another address gains nothing: `listen` looks again.
            return Ok(Answer::Proceed);
        };
        if address.ip().is_unspecified() {
            address = get_loopback_address(&socket, address.port())?;
        } else if !address.ip().to_canonical().is_loopback() {
            return Err(Errno::ADDRNOTAVAIL);
        }
        // A copy held here of a socket that was closed, as when a free port is sought, would keep its port taken.
        self.sweep();
        bind(&socket, &address).map(|()| Answer::Done)
    }

    pub fn start_listening(&mut self, call: &Call) -> Outcome {
        let (inode, socket) = self.socket(call)?;
        let Some(socket) = socket else {
            return if self.listeners.contains(&inode) { Ok(Answer::Done) } else { Err(Errno::INVAL) };
        };
        let name = getsockname(&socket)?;
        match SocketAddr::try_from(name.clone()) {
            Ok(bound) if bound.port() == 0 => bind(&socket, &get_loopback_address(&socket, 0)?)?,
            Ok(bound) if !bound.ip().to_canonical().is_loopback() => return Err(Errno::ACCESS),
            _ => {}
        }
        listen(&socket, call.get_int(1))?;
        if let Some(name) = SocketAddrUnix::try_from(name).ok().as_ref().and_then(SocketAddrUnix::abstract_name) {
            self.abstract_names.insert((name.to_vec(), socket_type(&socket)?), inode);
        }
        if let Ok(SocketAddr::V6(bound)) = SocketAddr::try_from(getsockname(&socket)?)
            && bound.ip().to_ipv4_mapped().is_some()
        {
            self.dual_stack_ports.insert(bound.port());
        }
        self.listeners.insert(inode);
        self.held.remove(&inode);
        Ok(Answer::Done)
    }

    pub fn connect_socket(&mut self, call: &Call, policy: &BrokerPolicy) -> Outcome {
        let (inode, socket) = self.socket(call)?;
        let socket = socket.ok_or(Errno::ISCONN)?;
        let mut pin = None;
        let destination: SocketAddrAny = match read_address(call)? {
            Address::Internet(address) => self.resolve_destination(&socket, address, policy)?.into(),
            Address::Path(path) => {
                let file = pin.insert(call.open_path(libc::AT_FDCWD, Path::new(OsStr::from_bytes(&path)), true)?);
                policy.layout.get_access(&read_fd_target(file)?).ok_or(Errno::ACCESS)?;
                SocketAddrUnix::new(get_fd_path(file))?.into()
            }
            Address::Abstract(name) => {
                let listener = self.abstract_names.get(&(name.clone(), socket_type(&socket)?));
                listener.filter(|inode| has_unix_socket(**inode)).ok_or(Errno::CONNREFUSED)?;
                SocketAddrUnix::new_abstract_name(&name)?.into()
            }
            Address::Other => return Err(Errno::AFNOSUPPORT),
        };
        let is_blocking = !fcntl_getfl(&socket)?.contains(OFlags::NONBLOCK);
        let result =
            if is_blocking { connect_immediately(&socket, &destination) } else { connect(&socket, &destination) };
        if !(is_blocking && matches!(result, Err(Errno::ALREADY | Errno::AGAIN))) {
            if let Ok(()) | Err(Errno::INPROGRESS) = result {
                self.held.remove(&inode);
            }
            return result.map(|()| Answer::Done);
        }
        // A server whose queue is full would hold up every other call.
        self.held.remove(&inode);
        let call = call.clone();
        let wait = move || {
            let outcome = connect(&socket, &destination);
            drop((socket, pin));
            call.send_response(outcome.map(|()| Answer::Done));
        };
        std::thread::Builder::new().spawn(wait).map(|_| Answer::Given).map_err(|_| Errno::AGAIN)
    }

    /// Where a connection to `dialled` goes: to the boundary, a host port, or a server of the agent's own.
    fn resolve_destination(&self, socket: &OwnedFd, dialled: SocketAddr, policy: &BrokerPolicy) -> Result<SocketAddr> {
        let (ip, port) = (dialled.ip().to_canonical(), dialled.port());
        let ip = if ip.is_unspecified() { Ipv4Addr::LOCALHOST.into() } else { ip };
        let is_localhost = ip == Ipv4Addr::LOCALHOST || ip == Ipv6Addr::LOCALHOST;
        let ipv4_localhost = IpAddr::from(Ipv4Addr::LOCALHOST);
        let is_dual_stack = ip == Ipv6Addr::LOCALHOST && self.dual_stack_ports.contains(&port);
        let (ip, port) = match policy.redirects.get(&(ip, port).into()) {
            Some(boundary_port) => (ipv4_localhost, *boundary_port),
            None if is_localhost && policy.host_ports.contains(&port) => (ip, port),
            None if ip.is_loopback() && self.has_own_listener(ip, port) => (ip, port),
            None if is_dual_stack && self.has_own_listener(ipv4_localhost, port) => (ipv4_localhost, port),
            None if port == DNS_PORT => (ipv4_localhost, policy.resolver_port),
            None if ip.is_loopback() && !is_stub_address(ip) => return Err(Errno::CONNREFUSED),
            None => {
                report_direct_connection((ip, port).into(), policy);
                return Err(Errno::NETUNREACH);
            }
        };
        convert_family(socket, ip, port)
    }

    /// Whether the agent listens there now, and nobody else does. A port that it has closed may be another's by now.
    fn has_own_listener(&self, ip: IpAddr, port: u16) -> bool {
        if self.listeners.is_empty() {
            return false;
        }
        let inodes = if self.has_port_reuse {
            scan_listeners((ip, port).into())
        } else {
            self.listener_table.get_or_init(ListenerTable::new).find_listeners((ip, port).into())
        };
        !inodes.is_empty() && inodes.iter().all(|inode| self.listeners.contains(inode))
    }
}

/// `socketpair` with SOCK_DGRAM. SOCK_SEQPACKET keeps message boundaries too, but can't send to another address.
pub fn create_datagram_pair(call: &Call) -> Outcome {
    if call.get_int(0) != libc::AF_UNIX {
        return Err(Errno::AFNOSUPPORT);
    }
    let flags = SocketFlags::from_bits_retain(call.get_int(1) as _) & (SocketFlags::NONBLOCK | SocketFlags::CLOEXEC);
    let (first, second) = socketpair(AddressFamily::UNIX, SocketType::SEQPACKET, flags | SocketFlags::CLOEXEC, None)?;
    let add_socket = |socket: OwnedFd| call.add_descriptor(socket.as_fd(), flags.contains(SocketFlags::CLOEXEC), 0);
    let descriptors = [add_socket(first)?, add_socket(second)?];
    call.write_bytes(3, descriptors.map(i32::to_ne_bytes).as_flattened()).map(|()| Answer::Done)
}

/// Connects a blocking socket if that needs no waiting, which on loopback is the usual case.
fn connect_immediately(socket: &OwnedFd, destination: &SocketAddrAny) -> Result<()> {
    ioctl_fionbio(socket, true)?;
    let result = match connect(socket, destination) {
        // The second call returns the result of the handshake.
        Err(Errno::INPROGRESS) => connect(socket, destination),
        result => result,
    };
    ioctl_fionbio(socket, false).and(result)
}

fn report_direct_connection(address: SocketAddr, policy: &BrokerPolicy) {
    let text = if is_stub_address(address.ip()) {
        format!(
            "refused a direct connection to port {} of an allowed host: at `landlock` a program must use HTTPS_PROXY, \
             unless `[egress] tunnel` names the host and port",
            address.port()
        )
    } else {
        format!(
            "refused a direct connection to {address}; to allow it, add `tunnel = [\"{address}\"]` to `[egress]` and run \
             `muse apply`"
        )
    };
    policy.notes.send_note("connect", &text);
}
