//! The tokens that open a session's proxy and endpoint. Other users of the machine can reach a loopback port too.

use std::net::SocketAddr;
use std::sync::OnceLock;

use http::HeaderMap;
use http::header::PROXY_AUTHORIZATION;
use tokio::net::TcpStream;
use tokio::sync::OnceCell;

use crate::credential::decode_basic;
use crate::sandbox::IsolationLevel;
use crate::secret::{random_hex, same};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClientRole {
    Agent,
    /// One of muse's own clients, which may also have the surrogates of integrations.
    Muse,
}

pub struct ClientAuthenticator {
    agent_token: String,
    own_token: String,
    /// Set if the proxy serves a sandbox that this process has started.
    sandbox_level: OnceLock<IsolationLevel>,
}

/// One connection to the proxy.
#[derive(Default)]
pub struct ProxyClient {
    /// The client's and the proxy's. `None` for a pipe.
    addresses: Option<(SocketAddr, SocketAddr)>,
    is_in_sandbox: OnceCell<bool>,
}

impl ProxyClient {
    pub fn from_socket(socket: &TcpStream) -> Self {
        Self { addresses: socket.peer_addr().ok().zip(socket.local_addr().ok()), ..Self::default() }
    }
}

impl Default for ClientAuthenticator {
    fn default() -> Self {
        Self { agent_token: random_hex(16), own_token: random_hex(16), sandbox_level: OnceLock::new() }
    }
}

impl ClientAuthenticator {
    pub fn get_agent_token(&self) -> &str {
        &self.agent_token
    }

    pub fn get_own_token(&self) -> &str {
        &self.own_token
    }

    pub fn authenticate_token(&self, token: &[u8]) -> Option<ClientRole> {
        let roles = [(&self.agent_token, ClientRole::Agent), (&self.own_token, ClientRole::Muse)];
        roles.into_iter().find_map(|(expected, role)| same(expected.as_bytes(), token).then_some(role))
    }

    /// Lets the sandbox's processes use the proxy without a password, which Java and Chromium can't be given.
    pub fn admit_sandbox(&self, level: IsolationLevel) {
        let _ = self.sandbox_level.set(level);
    }

    /// The token is the password in Proxy-Authorization. Without that header, `client` must be in the sandbox.
    pub async fn authenticate_proxy_login(&self, headers: &HeaderMap, client: &ProxyClient) -> Option<ClientRole> {
        let Some(header) = headers.get(PROXY_AUTHORIZATION) else {
            let is_in_sandbox = client.is_in_sandbox.get_or_init(|| self.is_in_sandbox(client));
            return Box::pin(is_in_sandbox).await.then_some(ClientRole::Agent);
        };
        let login = decode_basic(header.to_str().ok()?)?;
        self.authenticate_token(login.rsplit(':').next()?.as_bytes())
    }

    async fn is_in_sandbox(&self, client: &ProxyClient) -> bool {
        match (self.sandbox_level.get(), client.addresses) {
            // The proxy listens in the sandbox's own network namespace.
            (Some(IsolationLevel::Namespaces), Some(_)) => true,
            #[cfg(target_os = "linux")]
            (Some(_), Some((client, proxy))) => {
                let find_owner = move || crate::sandbox::is_connected_from_descendant(client, proxy);
                tokio::task::spawn_blocking(find_owner).await.unwrap_or(false)
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_token_has_its_own_role_and_only_in_its_session() {
        let (authenticator, other) = <(ClientAuthenticator, ClientAuthenticator)>::default();
        let get_role = |token: &str| authenticator.authenticate_token(token.as_bytes());
        assert_eq!(get_role(authenticator.get_agent_token()), Some(ClientRole::Agent));
        assert_eq!(get_role(authenticator.get_own_token()), Some(ClientRole::Muse));
        assert_eq!((get_role(other.get_agent_token()), get_role("")), (None, None));
    }
}
