//! `[connectors.NAME]`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Period, Rate, Trust, Verdict};
use crate::catalog::{Catalog, KIND_FILE_PREFIX, Kind};
use crate::credential::provider::Reference;
use crate::credential::token_source::GithubApp;
use crate::pattern::Pattern;
use crate::url::Url;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ConnectorConfig {
    /// A built-in service, `http` for any API, `mcp` for an MCP server, or `file:PATH` for a kind file.
    /// The default is the table's name.
    pub kind: Option<String>,
    /// The kind file's contents, as they were applied.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub definition: Option<serde_json::Value>,
    /// Where the secret is. Without it, enrol one with `muse secret set` or `muse login`.
    pub credential: Option<Reference>,
    /// For a `cmd:` or `op://` credential: the age at which its command runs again.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub credential_ttl: Option<Period>,
    /// Lets `muse apply` go on when the credential can't be read.
    pub optional: bool,
    /// While no credential is stored, lets a coding agent log in by itself. The agent then holds that token.
    pub agent_login: bool,
    /// Where the API is. For a built-in kind it replaces the cloud's hosts.
    pub base_url: Option<Url>,
    /// Lets the credential travel over plain HTTP to a host other than loopback.
    pub allow_http: bool,
    /// The header that carries the credential, in place of `Authorization: Bearer`.
    pub header: Option<String>,
    /// Sends the credential as the password of HTTP Basic, with this user name.
    pub username: Option<String>,
    /// Sends the credential as the user name of HTTP Basic, with an empty password.
    pub as_username: bool,
    /// Sends the credential as this query parameter.
    pub query_parameter: Option<String>,
    /// Sends the credential in the path, right after `base_url`, as in `/bot{credential}`. Rules see the rest.
    pub path_template: Option<String>,
    /// For kind `github`: mints installation tokens. The credential is the app's private key.
    pub app: Option<GithubApp>,
    /// For a Google service account: the user that it acts as, by domain-wide delegation.
    pub subject: Option<String>,
    /// For a Google service account: the scopes of its tokens. The default is what the connector's rules can use.
    pub scopes: Option<Vec<String>>,
    /// For kind `aws`: the services that the key may sign for, as in `["s3", "logs"]`.
    pub services: Vec<String>,
    /// For kind `aws`: the agent's default region.
    pub region: Option<String>,
    /// For kind `http`: gets access tokens by OAuth. The credential is the refresh token or the client's secret.
    pub oauth: Option<OAuthConfig>,
    /// For kind `http`: the path at which GraphQL is spoken, so that queries are reads and mutations have names.
    pub graphql: Option<String>,
    /// Tells one Slack workspace from another.
    pub workspace: Option<String>,
    /// The variables in which the agent finds its surrogate.
    pub env: Option<Vec<String>>,
    /// Requests that only read, besides GET, HEAD and OPTIONS.
    pub reads: Vec<Pattern>,
    /// What happens to a read that no rule names.
    pub read: Option<Verdict>,
    /// What happens to a write that no rule names.
    pub write: Option<Verdict>,
    /// Requests that pass without asking.
    pub allow: Vec<Pattern>,
    /// Requests that need an approval, even where `allow` matches.
    pub ask: Vec<Pattern>,
    /// Requests that never pass.
    pub deny: Vec<Pattern>,
    /// The most requests that may be sent, as in `100/h`.
    pub rate_limit: Option<Rate>,
    /// `low` makes its responses count as low-trust input, after which allowed writes ask.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trust: Option<Trust>,
}

impl ConnectorConfig {
    /// The account of the user config that `credential` names.
    pub fn get_account_name(&self) -> Option<&str> {
        self.credential.as_ref()?.get_account_name()
    }

    /// `None` if the kind is unknown.
    pub fn resolve_kind(&self, catalog: &Catalog, table_name: &str) -> Option<Arc<Kind>> {
        let name = self.get_kind_name(table_name);
        if !name.starts_with(KIND_FILE_PREFIX) {
            return catalog.get_kind(name);
        }
        Some(Arc::new(Kind { name: name.to_owned(), ..Kind::deserialize(self.definition.as_ref()?).ok()? }))
    }

    pub fn get_kind_name<'a>(&'a self, table_name: &'a str) -> &'a str {
        self.kind.as_deref().unwrap_or(table_name)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OAuthConfig {
    /// Where the credential is exchanged for an access token.
    pub token_url: Url,
    pub client_id: String,
    /// What the credential is: a refresh token, or the client's secret.
    pub grant: OAuthGrant,
    /// The scopes to ask for.
    #[serde(default)]
    pub scopes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum OAuthGrant {
    RefreshToken,
    ClientCredentials,
}
