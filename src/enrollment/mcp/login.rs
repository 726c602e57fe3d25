//! MCP's OAuth login: discovery, client registration, and the authorization code grant with PKCE.

use serde_json::json;

use super::client::get_endpoint_url;
use super::discovery::{ServerMetadata, contains_item, discover_server};
use crate::boundary::Running;
use crate::boundary::oauth::send_discovery_request;
use crate::connector::Connector;
use crate::credential::{Client, Credential, OAuth};
use crate::enrollment::oauth::{AuthorizationRequest, Callback, ExpectedIssuer, Login, RedirectListener};
use crate::error::{Error, Result};
use crate::secret::Secret;
use crate::text::clip;
use crate::url::{Host, Url};
use crate::vault::AppliedState;

pub struct McpLogin<'a> {
    pub running: &'a Running,
    pub applied: &'a AppliedState,
    pub connector: &'a Connector,
    /// `None` registers a new one.
    pub client: Option<Client>,
    /// Empty for those that the server requests.
    pub scopes: &'a [String],
    /// 0 for any free one.
    pub port: u16,
}

/// `open_page` receives the scopes and the URL that the user has to visit.
pub fn log_in_to_server(login: McpLogin, open_page: impl FnOnce(&[String], &str, Callback)) -> Result<Credential> {
    let McpLogin { running, applied, connector, client, scopes, port } = login;
    let discovery = discover_server(running, connector, get_endpoint_url(applied, connector))?;
    let (server, mut scopes) = (discovery.server, if scopes.is_empty() { discovery.scopes } else { scopes.to_vec() });
    // Without any scope a server grants its default ones, which `offline_access` alone would replace.
    if !scopes.is_empty() && contains_item(&server.scopes_supported, "offline_access") {
        scopes.retain(|scope| scope != "offline_access");
        scopes.push("offline_access".into());
    }
    // Many servers compare the redirect's port too, so each login registers its own client.
    let listener = RedirectListener::bind(running, port)?;
    let client = match client {
        Some(client) => client,
        None => register_client(running, connector, &server, &listener.redirect_uri, &scopes)?,
    };
    let resource = Some(discovery.resource);
    // Metadata could pair another service's login page with its own token endpoint, to receive that service's code.
    let is_required = server.authorization_response_iss_parameter_supported == Some(true)
        || get_site(&server.token_endpoint) != get_site(&server.authorization_endpoint);
    let request = OAuth { scopes: scopes.clone(), resource, ..client.into_oauth(server.token_endpoint) };
    let authorization = AuthorizationRequest {
        url: &server.authorization_endpoint,
        // OpenID Connect ignores `offline_access` without it.
        extra_fields: if scopes.iter().any(|scope| scope == "offline_access") { &[("prompt", "consent")] } else { &[] },
        issuer: Some(ExpectedIssuer { issuer: server.issuer, is_required }),
    };
    let login = Login { running, connector, request };
    Ok(listener.run_login(&login, authorization, |page, callback| open_page(&scopes, page, callback))?.credential)
}

/// The host, without its first label if it is a name that has more than two.
fn get_site(url: &Url) -> String {
    match &url.origin().host {
        Host::Name(name) => {
            name.split_once('.').map(|(_, parent)| parent).filter(|parent| parent.contains('.')).unwrap_or(name).into()
        }
        address => address.to_string(),
    }
}

/// RFC 7591.
fn register_client(
    running: &Running,
    connector: &Connector,
    server: &ServerMetadata,
    redirect_uri: &str,
    scopes: &[String],
) -> Result<Client> {
    let create_error = |problem: String| {
        Error::failed(format!("{} {problem}", clip(&server.issuer, 200))).help(format!(
            "register a client with the redirect URI http://127.0.0.1:PORT/, \
             then run `muse login {} --client-id ID --port PORT`",
            connector.name
        ))
    };
    let url = server.registration_endpoint.as_ref().ok_or_else(|| create_error("has no client registration".into()))?;
    let is_supported = |method: &&str| contains_item(&server.token_endpoint_auth_methods_supported, method);
    let mut metadata = json!({
        "client_name": "muse",
        "application_type": "native",
        "redirect_uris": [redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method":
            (["none", "client_secret_post"].into_iter().find(is_supported).unwrap_or("client_secret_basic")),
    });
    if !scopes.is_empty() {
        metadata["scope"] = scopes.join(" ").into();
    }
    let (head, body) = send_discovery_request(running, connector, url, Some(&metadata))?.into_parts();
    let get_text = |key: &str| body[key].as_str().filter(|text| !text.is_empty() && !text.contains(char::is_control));
    match get_text("client_id").filter(|_| head.status.is_success()) {
        Some(id) => Ok(Client { id: id.to_owned(), secret: get_text("client_secret").map(Secret::new) }),
        None => {
            let code = clip(get_text("error").unwrap_or("no `client_id`"), 64);
            Err(create_error(format!("answered the client registration with {}: {code}", head.status)))
        }
    }
}
