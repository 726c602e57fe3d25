//! The input of the broker's decisions.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::sandbox::notes::NoteSender;
use crate::sandbox::paths::{Access, Layout};

/// What the agent may reach at the `landlock` level.
pub struct BrokerPolicy {
    pub layout: Layout,
    /// The writable trees of `layout` that contain no hidden path.
    pub writable_roots: Vec<PathBuf>,
    /// For an address that the agent dials, the loopback port where the boundary waits.
    pub redirects: HashMap<SocketAddr, u16>,
    pub host_ports: Vec<u16>,
    /// The loopback port of the stub resolver.
    pub resolver_port: u16,
    pub notes: NoteSender,
}

impl BrokerPolicy {
    /// Whether the canonical `path` is writable. It runs for each unpacked file, so it first compares bytes.
    pub fn is_writable(&self, path: &Path) -> bool {
        let contains_path = |root: &PathBuf| {
            let suffix = path.as_os_str().as_bytes().strip_prefix(root.as_os_str().as_bytes());
            matches!(suffix, Some([] | [b'/', ..]))
        };
        self.writable_roots.iter().any(contains_path) || self.layout.get_access(path) == Some(Access::Write)
    }
}
