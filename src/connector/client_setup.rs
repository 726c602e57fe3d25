//! What stock clients need in order to find their surrogates.

use serde_json::json;

use super::Connector;
use super::aws_profiles::{INHERITED_VARIABLES, build_aws_profiles};
use super::route::get_server_root;
use super::tenant::Tenant;
use crate::catalog::Protocol;
use crate::credential::Scheme;

/// Joins the surrogates in Google's credentials file, where one token has to serve every API.
pub const SURROGATE_SEPARATOR: &str = "~";

#[derive(Default)]
pub struct ClientSetup {
    pub env: Vec<(String, String)>,
    /// For `GIT_CONFIG_KEY_n` and `GIT_CONFIG_VALUE_n`, in this order.
    pub git_config: Vec<(String, String)>,
    pub files: Vec<ClientFile>,
    /// Variables that the agent must not inherit, to be removed before `env` is set.
    pub removed_env: &'static [&'static str],
}

/// A file for a directory that the agent can read.
pub struct ClientFile {
    pub name: &'static str,
    /// The variable that gets its path.
    pub variable: &'static str,
    pub contents: String,
}

impl ClientSetup {
    /// For a session's connectors, each with its surrogate.
    pub fn new<'a>(connectors: impl IntoIterator<Item = (&'a Connector, &'a str)>) -> Self {
        let mut connectors: Vec<_> = connectors.into_iter().filter(|(connector, _)| !connector.private).collect();
        // Where two accounts share a host, a client that can hold only one gets the one named after the kind.
        connectors.sort_by_key(|(connector, _)| connector.name != connector.kind.name);
        let mut setup = Self::default();
        for (connector, surrogate) in &connectors {
            setup.add_variables(connector, surrogate);
            setup.add_git(connector, surrogate);
        }
        if let Some(aws) = build_aws_profiles(&connectors) {
            setup.env.extend(aws.env);
            setup.files.push(ClientFile { name: "aws-config", variable: "AWS_CONFIG_FILE", contents: aws.config_file });
            setup.removed_env = &INHERITED_VARIABLES;
        }
        connectors.retain(|(connector, _)| connector.kind.google_credentials);
        if !connectors.is_empty() {
            let surrogates: Vec<_> = connectors.iter().map(|(_, surrogate)| *surrogate).collect();
            setup.files.push(build_google_credentials(&surrogates.join(SURROGATE_SEPARATOR)));
        }
        setup
    }

    fn add_variables(&mut self, connector: &Connector, surrogate: &str) {
        let kind = &connector.kind;
        let has_defaults = connector.env == kind.env || connector.env == kind.self_hosted_token_env;
        let bearer = kind.bearer_tokens.as_ref().filter(|tokens| has_defaults && surrogate.starts_with(&tokens.prefix));
        let variables = bearer.map_or(&connector.env, |tokens| &tokens.env);
        self.env.extend(variables.iter().map(|variable| (variable.clone(), surrogate.to_owned())));
        if let (Scheme::Basic { username: Some(username) }, true) = (&connector.scheme, has_defaults) {
            self.env.extend(kind.username_env.iter().map(|variable| (variable.clone(), username.clone())));
        }
        if connector.self_hosted && has_defaults {
            let base = &connector.routes[0].base;
            let url = format!("{}{}", base.origin(), get_server_root(base, kind));
            let host =
                Tenant::from_base_url(kind, base).map_or_else(|| base.origin().authority(), |it| it.host.to_string());
            let expand_template = |template: &str| template.replace("{url}", &url).replace("{host}", &host);
            self.env.extend(
                kind.self_hosted_env.iter().map(|(variable, value)| (variable.clone(), expand_template(value))),
            );
        }
    }

    fn add_git(&mut self, connector: &Connector, surrogate: &str) {
        for route in connector.routes.iter().filter(|route| route.api.protocol == Protocol::Git) {
            let origin = route.base.origin();
            let helper = format!("credential.{origin}.helper");
            if self.git_config.iter().any(|(key, _)| *key == helper) {
                continue;
            }
            let rewrite = format!("url.{origin}{}/.insteadOf", route.base.prefix());
            self.git_config.extend([
                // The empty value drops the user's own helpers, which would store the surrogate or offer a real token.
                (helper.clone(), String::new()),
                (helper, format!("!f() {{ echo username=x-access-token; echo password={surrogate}; }}; f")),
                (rewrite.clone(), format!("git@{}:", origin.host)),
                (rewrite, format!("ssh://git@{}/", origin.host)),
            ]);
        }
    }
}

/// With `token` and a distant `expiry` Python's library asks for nothing. Others refresh, and the boundary answers.
fn build_google_credentials(surrogate: &str) -> ClientFile {
    let contents = json!({
        "type": "authorized_user",
        "client_id": "muse",
        "client_secret": "muse",
        "refresh_token": surrogate,
        "token": surrogate,
        "expiry": "2099-01-01T00:00:00Z",
    });
    ClientFile {
        name: "google-credentials.json",
        variable: "GOOGLE_APPLICATION_CREDENTIALS",
        contents: contents.to_string(),
    }
}
