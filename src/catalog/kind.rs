//! The format of a catalog file.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::Inference;
use crate::pattern::{Alias, IdField, Pattern};
use crate::url::{HostPattern, Url};

/// Starts a `kind` that is the path of a kind file.
pub const KIND_FILE_PREFIX: &str = "file:";

/// What muse knows about one kind of service.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Kind {
    #[serde(skip)]
    pub name: String,
    pub title: String,
    /// The published list of operations that its classes were checked against.
    pub checked_against: Option<String>,
    /// The table that `muse init` writes. The default takes the credential from the first of `env`.
    pub starter: String,
    /// Where the API is. The first is the base of `muse run`.
    pub routes: Vec<Arc<Api>>,
    /// Hosts that are reached read-only and without the credential.
    pub downloads: Vec<HostPattern>,
    /// Hosts that others can use too. Only a URL that the service itself handed out is reached there.
    pub linked_hosts: Vec<HostPattern>,
    /// Set if the vendor gives customers domains of their own, which a `base_url` can name.
    pub tenancy: Option<Tenancy>,
    /// One account for each `workspace`, each under its own name in the vault.
    pub workspaces: bool,
    /// A self-hosted server may need no credential.
    pub keyless_when_self_hosted: bool,

    /// The variables in which clients look for the credential.
    pub env: Vec<String>,
    /// Variables that lead clients to a self-hosted server. `{url}` is its root and `{host}` its authority.
    pub self_hosted_env: BTreeMap<String, String>,
    /// Replaces `env` for a self-hosted server.
    pub self_hosted_token_env: Vec<String>,
    /// Clients find the credential in a Google credentials file.
    pub google_credentials: bool,
    /// How real tokens start, for applications that check. The first is the usual one.
    pub token_prefixes: Vec<String>,
    /// The header that carries the credential, in place of `Authorization: Bearer`.
    pub header: Option<String>,
    /// What precedes the credential in `Authorization`, in place of `Bearer `, as in `Token token=`.
    pub authorization_prefix: Option<String>,
    /// The credential is the password of HTTP Basic, so the connector needs a `username`.
    pub needs_username: bool,
    /// The credential is the user name of HTTP Basic, with an empty password.
    pub as_username: bool,
    /// The variables in which clients look for the connector's `username`.
    pub username_env: Vec<String>,
    /// The query parameter that carries the credential.
    pub query_parameter: Option<String>,
    /// The path segments, below the one route, that carry the credential, as in `/bot{credential}`.
    pub path_template: Option<String>,
    /// Tokens that travel as a bearer although the kind has a `header`.
    pub bearer_tokens: Option<BearerTokens>,
    /// Headers besides Authorization in which a client may present the credential.
    pub credential_headers: Vec<String>,
    /// Query and form fields in which the service accepts a credential.
    pub credential_fields: Vec<String>,
    /// JSON fields of a response whose values are credentials, and are masked.
    pub response_secrets: Arc<[String]>,
    /// Requests for users' own data, which may have such fields too and is not masked.
    pub unmasked_paths: Vec<Pattern>,
    /// Headers without which the service refuses a request, for muse's own calls.
    pub default_headers: BTreeMap<String, String>,
    /// A cheap read that only a valid credential passes.
    pub identity: Option<Identity>,
    /// The JSON field that is `false` in a failure which comes with status 200.
    pub success_field: Option<String>,
    pub oauth: Option<OAuth>,

    /// Requests that only read, besides GET, HEAD and OPTIONS on a `rest` route.
    pub reads: Vec<Pattern>,
    /// The methods of a `slack` route that only read.
    pub read_methods: HashSet<String>,
    /// WebSockets that only read.
    pub sockets: Vec<Pattern>,
    /// Requests that look like reads and aren't.
    pub writes: Vec<Pattern>,
    /// Operations that mint or reveal a credential. `graphql:FIELD` matches at any depth.
    pub mints: Vec<Pattern>,
    /// Requests that `mints` matches and that reveal nothing.
    pub mints_except: Vec<Pattern>,
    /// JSON pointers into the body of a read. It is a write if one leads to something.
    pub acting_fields: Vec<String>,
    /// For a model provider: the requests and tools that can make it act outside its own service.
    pub inference: Option<Inference>,
    /// Where GraphQL is spoken.
    pub graphql: Vec<Pattern>,
    pub overrides: Overrides,
    /// POSTs that have no GET beside them, so that no override makes them a read.
    pub actions: Vec<Pattern>,
    /// Other paths and methods for the same thing, which `ask` and `deny` rules catch too.
    pub aliases: Vec<Alias>,
    /// Fields whose value has second names, for the conditions of those rules.
    pub id_fields: BTreeMap<String, IdField>,
    /// Its paging links use an alias of the path that was asked for.
    pub pages_by_alias: bool,
    /// Pairs of a pattern and what it does. `{2}` is the path's second segment, `{name}` a field, `{mail}` a message.
    pub descriptions: Vec<(Pattern, String)>,
    /// Names that rules may use in place of a method and path.
    pub operations: BTreeMap<String, Pattern>,
}

/// A customer's hosts are the cloud's, with `NAME.{domain}` in place of `replaces`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tenancy {
    pub domain: String,
    pub replaces: String,
}

/// One base URL of a kind, and the protocol that it serves.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Api {
    /// In the vendor's cloud.
    pub url: Option<Url>,
    /// Its path on a server that `base_url` names.
    pub self_hosted: Option<String>,
    pub protocol: Protocol,
    pub credential: RouteCredential,
    /// If there are any, nothing else below the URL belongs to the connector.
    pub only: Vec<Pattern>,
    /// The credential goes as the password of HTTP Basic, with this user name.
    pub username: Option<String>,
    /// Replaces `username` for a connector that has one of its own, and so an account's token.
    pub account_username: Option<String>,
    /// Set if this route receives the bytes of uploads.
    pub upload_flow: Option<UploadFlow>,
    /// Its writes have other fields than the first route's, so conditions can't tell what they do.
    pub renames_fields: bool,
}

impl Api {
    pub fn accepts_uploads(&self) -> bool {
        self.upload_flow.is_some()
    }
}

/// What authenticates the requests on a route.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RouteCredential {
    /// The stored credential, which is bound to these routes only.
    #[default]
    Stored,
    None,
    /// The agent's own token. The route exists only with `agent_login`.
    AgentLogin,
}

/// How a client obtains the URL to which it sends a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UploadFlow {
    /// The first request's response has the session URL in `Location`.
    GoogleResumable,
    /// `files.getUploadURLExternal` returns the URL.
    SlackExternal,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    /// GET, HEAD and OPTIONS read.
    #[default]
    Rest,
    /// Only what `reads` lists reads.
    Listed,
    /// Slack's Web API: the path is a method's name, and the HTTP method is ignored.
    Slack,
    /// Smart HTTP and LFS.
    Git,
    /// Google's `multipart/mixed` of whole requests.
    GoogleBatch,
    /// The services that the connector lists, each in its own protocol.
    Aws,
    /// RBAC's verbs and resources.
    Kubernetes,
    /// An MCP endpoint: each POST is one JSON-RPC message.
    Mcp,
}

/// What the service does with a request that names another method than its own.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Overrides {
    /// It may obey a header or a query field.
    #[default]
    Possible,
    /// It may obey a field of the body too.
    Anywhere,
    /// It is known to obey `X-HTTP-Method-Override` on a POST.
    Obeyed,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BearerTokens {
    pub prefix: String,
    /// Replaces the kind's `env`.
    pub env: Vec<String>,
    /// Headers that are lists, and what each must include for such a token to be accepted.
    pub flags: BTreeMap<String, String>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Identity {
    /// What to GET, relative to the first route.
    pub path: String,
    /// JSON that makes the call a POST.
    pub body: Option<String>,
    /// JSON pointers to what names the account in the reply.
    pub account: Vec<String>,
    /// What to GET when `path` is forbidden to a valid credential.
    pub fallback: Option<String>,
    /// The path names nothing that exists, so a 404 shows that the credential was accepted.
    pub expects_not_found: bool,
    /// A self-hosted server doesn't have it.
    pub cloud_only: bool,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OAuth {
    /// Where the browser goes, in a loopback login.
    pub authorize_url: Option<Url>,
    /// Where a device flow starts.
    pub device_url: Option<Url>,
    pub token_url: Url,
    /// The client's id and secret go as HTTP Basic, and not in the form.
    #[serde(default)]
    pub client_in_basic: bool,
    /// Enough for a connector that may only read.
    #[serde(default)]
    pub read_scopes: Vec<String>,
    /// Replaces `read_scopes` for a connector that may write too.
    #[serde(default)]
    pub write_scopes: Vec<String>,
    /// Writes for which a narrower scope than `write_scopes` is enough.
    #[serde(default)]
    pub narrow_scopes: Vec<(Pattern, String)>,
    /// By scope, the requests that the other scopes don't authorize. Each has a method and no `**`.
    #[serde(default)]
    pub extra_scopes: BTreeMap<String, Vec<Pattern>>,
}

impl Kind {
    /// Whether it comes from a user's file, and not from the catalog.
    pub fn is_user_defined(&self) -> bool {
        self.name.starts_with(KIND_FILE_PREFIX)
    }

    /// The service's error, if `body` reports a failure in spite of its status.
    pub fn find_failure(&self, body: &[u8]) -> Option<String> {
        let field = self.success_field.as_ref()?;
        let reply: serde_json::Value = serde_json::from_slice(body).ok()?;
        (reply[field] == false).then(|| reply["error"].as_str().unwrap_or("no reason given").to_owned())
    }
}
