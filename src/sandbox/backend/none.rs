//! The `none` level: surrogates and proxy environment variables, with no confinement.

use std::os::fd::OwnedFd;
use std::path::PathBuf;

use super::interface::{SandboxBackend, SocketSender};
use crate::error::Result;
use crate::sandbox::info::SandboxInfo;
use crate::sandbox::level::IsolationLevel;

pub struct Unconfined {
    session_directory: PathBuf,
}

impl Unconfined {
    pub fn new(session_directory: PathBuf) -> Self {
        Self { session_directory }
    }
}

impl SandboxBackend for Unconfined {
    fn prepare_sandbox(&mut self, sockets: &SocketSender) -> Result<SandboxInfo> {
        Ok(SandboxInfo {
            level: IsolationLevel::None,
            proxy_port: sockets.bind_proxy()?,
            files_directory: self.session_directory.clone(),
            temporary_directory: std::env::temp_dir(),
        })
    }

    fn restrict_process(&mut self) -> Result<Option<OwnedFd>> {
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;

    use super::*;
    use crate::sandbox::channel::{Channel, Message};

    #[test]
    fn the_proxy_listener_is_sent_to_muse() {
        let (muse, supervisor) = Channel::create_pair().unwrap();
        let info = Unconfined::new("/session".into()).prepare_sandbox(&SocketSender(&supervisor)).unwrap();
        let (message, socket) = muse.receive().unwrap();
        assert_eq!(message, Message::Listener(0));
        assert_eq!(TcpListener::from(socket.unwrap()).local_addr().unwrap().port(), info.proxy_port);
    }
}
