//! `kind = "git"`.

use std::fmt::{self, Display};
use std::path::PathBuf;
use std::str::FromStr;

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Polling;
use crate::config::problem::{Problem, collect_problems, find_endpoint_problems};
use crate::credential::provider::Reference;
use crate::url::Url;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Git {
    /// The repository: `https://…`, `ssh://…`, `user@host:path` or `file:///…`.
    pub url: GitUrl,
    /// The branch to follow. The default is the repository's own default, whatever it is called.
    pub branch: Option<String>,
    /// Where the token for an HTTPS repository is.
    pub credential: Option<Reference>,
    /// The user name that goes with `credential`. The default is `x-access-token`.
    pub username: Option<String>,
    /// A declared connector whose credential is used, in place of `credential`.
    pub connector: Option<String>,
    /// Lets the credential travel over plain HTTP to a host other than loopback.
    #[serde(default)]
    pub allow_http: bool,
    /// How many commits the first poll fetches and counts for `muse repo cochange`. It reports the latest 50.
    #[serde(default = "default_depth")]
    #[schemars(range(min = 1, max = 1_000_000))]
    pub depth: u32,
    #[serde(flatten)]
    pub polling: Polling,
}

fn default_depth() -> u32 {
    50
}

impl Git {
    pub(super) fn find_problems(&self) -> Vec<Problem> {
        let (own, borrowed) = (self.credential.is_some(), self.connector.is_some());
        let mut problems = collect_problems([
            (own && borrowed, "connector", "write either `credential` or `connector`, not both"),
            (
                (own || borrowed) && !matches!(self.url, GitUrl::Http(_)),
                if own { "credential" } else { "connector" },
                "file:// and SSH repositories take no credential: remove this key",
            ),
            (
                self.branch.as_deref().is_some_and(|branch| !Self::is_ref_name(branch)),
                "branch",
                "write the name of one branch, such as `main`",
            ),
        ]);
        if let GitUrl::Http(url) = &self.url {
            problems.extend(find_endpoint_problems(url, own, self.allow_http));
        }
        problems
    }

    /// Whether git would read `name` as one ref, and not as an option, a pattern or an expression.
    pub fn is_ref_name(name: &str) -> bool {
        !name.starts_with(['-', '+'])
            && !name.contains(|c: char| c.is_control() || " ~^:?*[\\".contains(c))
            && !name.contains("..")
            && !name.contains("@{")
            && name.split('/').all(|part| !part.is_empty() && !part.starts_with('.'))
    }
}

/// An address that git reads as a place, never as a program or an option.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum GitUrl {
    Http(Url),
    Ssh(String),
    File(PathBuf),
}

impl FromStr for GitUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = match text.split_once("://").map(|(scheme, rest)| (scheme.to_ascii_lowercase(), rest)) {
            _ if text.contains(char::is_control) => None,
            Some((scheme, _)) if scheme == "https" || scheme == "http" => {
                return text.parse::<Url>().map(Self::Http).map_err(|invalid| invalid.to_string());
            }
            Some((scheme, path)) if scheme == "file" && path.starts_with('/') => {
                percent_decode_str(path).decode_utf8().ok().map(|path| Self::File(path.as_ref().into()))
            }
            Some((scheme, rest)) if scheme == "ssh" => {
                is_ssh_address(rest, '/').then(|| Self::Ssh(format!("ssh://{rest}")))
            }
            Some(_) => None,
            None => is_ssh_address(text, ':').then(|| Self::Ssh(text.to_owned())),
        };
        url.ok_or_else(|| {
            "write a repository as `https://host/path`, `ssh://user@host/path`, `user@host:path` or `file:///path`"
                .into()
        })
    }
}

/// `[user@]host`, then `separator` and a path. A second colon would name a remote helper, as `ext::` does.
fn is_ssh_address(text: &str, separator: char) -> bool {
    let is_plain = |word: &str, also: &str| {
        !word.is_empty()
            && !word.starts_with('-')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c) || also.contains(c))
    };
    text.split_once(separator).is_some_and(|(login, path)| {
        let (user, host) = login.split_once('@').unwrap_or(("git", login));
        is_plain(user, "") && is_plain(host, ":[]") && !path.is_empty() && !path.starts_with([':', '-'])
    })
}

impl Display for GitUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Http(url) => url.fmt(f),
            Self::Ssh(address) => f.write_str(address),
            Self::File(path) => write!(f, "file://{}", path.to_string_lossy().replace('%', "%25")),
        }
    }
}

crate::serde_as_text!(GitUrl);

impl JsonSchema for GitUrl {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "git-url".into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let name = "[A-Za-z0-9._][A-Za-z0-9._-]*";
        let forms = [
            "[Hh][Tt][Tt][Pp][Ss]?://[^/?#@]+(/.*)?".to_owned(),
            "file:///.*".to_owned(),
            format!("ssh://({name}@)?[^-/@][^/@]*/.+"),
            format!("({name}@)?{name}:(/[^/]|[^-:/]).*"),
        ];
        schemars::json_schema!({ "type": "string", "format": "git-url", "pattern": format!("^({})$", forms.join("|")) })
    }
}
