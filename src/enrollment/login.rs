//! One OAuth consent for several connectors of a service.

use std::path::{Path, PathBuf};

use super::browser::Browser;
use super::enroll::find_slots;
use super::mcp::{McpLogin, log_in_to_server};
use super::oauth::{AuthorizationRequest, Callback, Login, RedirectListener, list_scopes, log_in_by_device};
use crate::boundary::{Boundary, Options};
use crate::connector::Connector;
use crate::credential::{Credential, OAuth};
use crate::error::{Error, Result};
use crate::fs::read_text;
use crate::url::Url;
use crate::vault::material::{self, Client, Saved};
use crate::vault::source::MAX_SECRET_BYTES;
use crate::vault::{AppliedState, Project, Slot};
use crate::{catalog, session};

pub struct LoginOptions {
    pub names: Vec<String>,
    /// As the user wrote it, and absolute.
    pub client_file: Option<(PathBuf, PathBuf)>,
    pub client_id: Option<String>,
    /// Empty for those that the connectors' policy needs.
    pub scopes: Vec<String>,
    pub opens_browser: bool,
    /// Of the redirect on loopback.
    pub port: Option<u16>,
}

/// What the user must be told, or asked for.
pub enum LoginProgress<'a> {
    RequestingScopes(&'a [String]),
    VisitPage(&'a str),
    EnterCode(&'a Url, &'a str),
    /// No browser was opened. The function takes the URL at which one ended, and returns whether it is this login's.
    PasteRedirect(Box<dyn Fn(&str) -> bool + Send>),
}

pub struct LoginResult {
    /// Not yet stored.
    pub credentials: Vec<(Slot, Credential)>,
    /// Names the connectors whose scopes the user did not grant.
    pub scope_error: Option<Error>,
}

pub fn log_in(
    project: &Project,
    applied: &AppliedState,
    options: &LoginOptions,
    report_progress: impl Fn(LoginProgress),
) -> Result<LoginResult> {
    let slots = find_slots(applied, &options.names)?;
    if let [slot] = &slots[..]
        && let Some(connector) = slot.connector.as_ref().filter(|connector| connector.is_mcp() && connector.has_login())
    {
        let credential = log_in_to_mcp_connector(project, applied, connector, options, report_progress)?;
        return Ok(LoginResult { credentials: vec![(slot.clone(), credential)], scope_error: None });
    }
    let (connector, flow) = find_shared_flow(&slots)?;
    let client = options.choose_client(applied, connector, flow)?;
    let scopes = options.choose_scopes(&slots)?;
    let request = OAuth { scopes, ..client.into_oauth(material::resolve_oauth_endpoint(connector, &flow.token_url)) };
    report_progress(LoginProgress::RequestingScopes(&request.scopes));

    let running =
        session::start_boundary(Boundary::new(project.clone(), applied.clone(), Options::default())?, Vec::new())?;
    let login = Login { running: &running, connector, request };
    let browser = options.opens_browser.then(|| Browser::new(project, applied));
    let consent = match (&flow.authorize_url, &flow.device_url) {
        (Some(url), _) => {
            // Without both, Google may give no refresh token.
            let extra_fields = &[("access_type", "offline"), ("prompt", "consent")];
            RedirectListener::bind(&running, options.port.unwrap_or(0))?.run_login(
                &login,
                AuthorizationRequest { url, extra_fields, issuer: None },
                |page, callback| open_page(browser, page, callback, &report_progress),
            )
        }
        (None, Some(url)) => {
            let url = material::resolve_oauth_endpoint(connector, url);
            log_in_by_device(&login, &url, |page, code| {
                report_progress(LoginProgress::EnterCode(page, code));
                if let Some(browser) = browser.filter(|_| page.origin() == url.origin()) {
                    browser.open(&page.to_string());
                }
            })
        }
        (None, None) => Err(build_no_login_error(&slots[0])),
    }?;
    drop(running);

    // Google's consent screen lets the user deselect scopes. A GitHub App has permissions instead.
    let reports_scopes = flow.authorize_url.is_some() && options.scopes.is_empty() && !consent.scopes.is_empty();
    let is_granted =
        |slot: &Slot| !reports_scopes || list_required_scopes(slot).iter().all(|scope| consent.scopes.contains(scope));
    let (granted, withheld): (Vec<_>, Vec<_>) = slots.iter().cloned().partition(is_granted);
    let names = withheld.iter().map(|slot| slot.name.as_str()).collect::<Vec<_>>().join(" ");
    let scope_error = (!names.is_empty()).then(|| {
        Error::failed(format!("nothing was stored for {names}: the consent left out a scope"))
            .help(format!("run `muse login {names}` and tick every box, or set `write = \"deny\"` to need less"))
    });
    Ok(LoginResult {
        credentials: granted.into_iter().map(|slot| (slot, consent.credential.clone())).collect(),
        scope_error,
    })
}

fn log_in_to_mcp_connector(
    project: &Project,
    applied: &AppliedState,
    connector: &Connector,
    options: &LoginOptions,
    report_progress: impl Fn(LoginProgress),
) -> Result<Credential> {
    let client = options.read_client_file()?.or_else(|| Some(Client { id: options.client_id.clone()?, secret: None }));
    let running =
        session::start_boundary(Boundary::new(project.clone(), applied.clone(), Options::default())?, Vec::new())?;
    let (scopes, port) = (&options.scopes, options.port.unwrap_or(0));
    log_in_to_server(
        McpLogin { running: &running, applied, connector, client, scopes, port },
        |scopes, page, callback| {
            if !scopes.is_empty() {
                report_progress(LoginProgress::RequestingScopes(scopes));
            }
            open_page(options.opens_browser.then(|| Browser::new(project, applied)), page, callback, &report_progress);
        },
    )
}

fn open_page(browser: Option<Browser>, page: &str, callback: Callback, report_progress: impl Fn(LoginProgress)) {
    report_progress(LoginProgress::VisitPage(page));
    if !browser.is_some_and(|browser| browser.open(page)) {
        report_progress(LoginProgress::PasteRedirect(Box::new(move |url| callback.offer(url))));
    }
}

/// The first connector and its flow, if all of them log in at the same token endpoint.
fn find_shared_flow(slots: &[Slot]) -> Result<(&Connector, &catalog::OAuth)> {
    let flows = slots.iter().map(|slot| {
        let connector = slot.connector.as_ref().filter(|connector| connector.has_login());
        connector.and_then(|it| Some((it, it.kind.oauth.as_ref()?))).ok_or_else(|| build_no_login_error(slot))
    });
    let flows = flows.collect::<Result<Vec<_>>>()?;
    let get_token_url = |(connector, flow): &(&Connector, &catalog::OAuth)| {
        material::resolve_oauth_endpoint(connector, &flow.token_url)
    };
    match flows.iter().find(|other| get_token_url(other) != get_token_url(&flows[0])) {
        None => Ok(flows[0]),
        Some((other, _)) => Err(Error::usage(format!("{} and {} can't share a consent", slots[0].name, other.name))
            .help("log in to each service by itself")),
    }
}

fn build_no_login_error(slot: &Slot) -> Error {
    if slot.connector.as_ref().is_some_and(|connector| connector.is_mcp() && connector.has_login()) {
        return Error::usage(format!("{} can't share a consent", slot.name)).help("log in to each service by itself");
    }
    Error::usage(format!("{} has no login; only Google, GitHub and MCP servers with bearer tokens do", slot.name))
        .help(format!("run `muse secret set {}`", slot.name))
}

fn list_required_scopes(slot: &Slot) -> Vec<String> {
    slot.connector.as_ref().map(list_scopes).unwrap_or_default()
}

impl LoginOptions {
    fn choose_scopes(&self, slots: &[Slot]) -> Result<Vec<String>> {
        if !self.scopes.is_empty() {
            return Ok(self.scopes.clone());
        }
        if let Some(unused) = slots.iter().find(|slot| list_required_scopes(slot).is_empty()) {
            return Err(Error::usage(format!("the policy of {} denies everything, so it needs no login", unused.name)));
        }
        let mut scopes: Vec<_> = slots.iter().flat_map(list_required_scopes).collect();
        scopes.sort();
        scopes.dedup();
        Ok(scopes)
    }

    fn choose_client(&self, applied: &AppliedState, connector: &Connector, flow: &catalog::OAuth) -> Result<Client> {
        if let Some(client) = self.read_client_file()? {
            return Ok(client);
        }
        let (flag, source) = match flow.authorize_url {
            Some(_) => ("--client-file FILE", "in Google Cloud's console, make a Desktop app client and save its JSON"),
            None => ("--client-id ID", "in GitHub's developer settings, register an app and enable its device flow"),
        };
        if let Some(id) = self.client_id.clone().filter(|_| flow.authorize_url.is_none()) {
            return Ok(Client { id, secret: None });
        }
        let token_url = material::resolve_oauth_endpoint(connector, &flow.token_url);
        // Its own client first, and then that of any other connector of the service.
        let stored = applied.credentials.get(&connector.service).into_iter().chain(applied.credentials.values());
        let mut known = stored.filter_map(|credential| credential.oauth.as_ref()).filter(|it| it.private_key.is_none());
        match known.find(|oauth| oauth.token_url == token_url).filter(|_| self.client_id.is_none()) {
            Some(oauth) => Ok(Client { id: oauth.client_id.clone(), secret: oauth.client_secret.clone() }),
            None => Err(Error::usage("this login needs an OAuth client of your own")
                .help(format!("{source},\nthen run `muse login {} {flag}`", self.names.join(" ")))),
        }
    }

    fn read_client_file(&self) -> Result<Option<Client>> {
        let Some((file, path)) = &self.client_file else { return Ok(None) };
        let add_context = |error: Error| Error { message: format!("can't use {}: {error}", file.display()), ..error };
        self.read_client(path).map(Some).map_err(add_context)
    }

    fn read_client(&self, path: &Path) -> Result<Client> {
        let saved = Saved::parse(&read_text(path, MAX_SECRET_BYTES).map_err(|cause| Error::usage(cause.to_string()))?)?;
        let desktop = "make a client of the type Desktop app, and save its JSON";
        match (saved.get_section("installed"), saved.get_section("web")) {
            _ if saved.get_text("private_key").is_some() => {
                Err(Error::usage("it is a service account's key").help(desktop))
            }
            (None, Some(_)) if self.port.is_none() => Err(Error::usage(
                "it is a web client, whose redirects are fixed",
            )
            .help(format!("{desktop}; or register http://127.0.0.1:PORT/ with this one, and pass `--port PORT`"))),
            (installed, web) => installed.or(web).unwrap_or(saved).get_client().map_err(|error| error.help(desktop)),
        }
    }
}
