//! `repository.read` and `read_metrics`, which an agent has only through an applied integration.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::audit::{record_denial, record_operation};
use super::operation::Operation;
use crate::boundary::Caller;
use crate::client::Client;
use crate::config::Trust;
use crate::error::{Cause, Error, Exit, Result};
use crate::integrations::git::{self, Cochange};
use crate::integrations::{get_integration, prometheus};
use crate::store;
use crate::vault::AppliedState;

struct Capability {
    name: &'static str,
    /// The kind of integration that gives it.
    kind: &'static str,
}

const REPOSITORY_READ: Capability = Capability { name: "repository.read", kind: "git" };
const READ_METRICS: Capability = Capability { name: "read_metrics", kind: "prometheus" };

/// Where a result came from.
#[derive(Serialize, Deserialize)]
pub struct Provenance {
    pub integration: Source,
    pub trust: Trust,
}

#[derive(Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub kind: String,
}

impl Capability {
    /// Audits the attempt, and does `work` if the integration `name` gives this capability.
    fn exercise<T>(
        &self,
        caller: &Caller,
        name: &str,
        detail: &str,
        work: impl FnOnce(&AppliedState, Provenance) -> Result<T>,
    ) -> Result<T> {
        let boundary = caller.get_boundary();
        let applied = &boundary.load_snapshot()?.applied;
        let trust = self.granted_by(applied, name);
        match trust {
            Ok(_) => record_operation(boundary, self.name, name, detail)?,
            Err(_) => record_denial(boundary, self.name, name, &format!("refused: {detail}"))?,
        }
        let trust = trust?;
        // Before the work, since even its error can quote the source.
        if trust == Trust::Low {
            boundary.sentinel.note_low_trust_text(name);
        }
        work(applied, Provenance { integration: Source { name: name.into(), kind: self.kind.into() }, trust })
    }

    fn granted_by(&self, applied: &AppliedState, name: &str) -> Result<Trust> {
        let Self { name: capability, kind } = self;
        let integration = get_integration(&applied.config, name)?;
        if integration.get_kind_name() != *kind {
            return Err(Error::usage(format!("{capability} needs a {kind} integration, and {name} is none"))
                .help("`muse status` lists each integration with its kind"));
        }
        if !integration.is_enabled() {
            return Err(Error::new(Exit::DENIED, format!("{name} is disabled, and with it {capability}"))
                .help("the user removes `enabled = false` from muse.toml and runs `muse apply`"));
        }
        Ok(integration.get_trust())
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadFile {
    pub name: String,
    pub revision: String,
    pub path: String,
}

#[derive(Serialize, Deserialize)]
pub struct File {
    #[serde(flatten)]
    pub provenance: Provenance,
    /// The commit that the ref named.
    pub commit: String,
    pub path: String,
    #[serde(flatten)]
    pub content: Content,
}

/// Bytes in JSON: as text wherever that is exact.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Text(String),
    Base64(String),
}

impl Content {
    pub fn new(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|other| Self::Base64(STANDARD.encode(other.as_bytes())), Self::Text)
    }

    pub fn into_bytes(self) -> Result<Vec<u8>> {
        match self {
            Self::Text(text) => Ok(text.into_bytes()),
            Self::Base64(encoded) => STANDARD.decode(encoded).cause(|| "the session's answer can't be read"),
        }
    }
}

impl Operation for ReadFile {
    const NAME: &str = "repo/read";
    type Output = File;

    fn answer(self, caller: &Caller) -> Result<File> {
        let (Self { name, revision, path }, project) = (self, &caller.get_boundary().project);
        REPOSITORY_READ.exercise(caller, &name, &format!("{revision}:{path}"), |applied, provenance| {
            let file = git::read_file(
                project,
                applied,
                &*store::open_inbound_store(&project.state_dir)?,
                &name,
                &revision,
                &path,
            )?;
            Ok(File { provenance, commit: file.commit, path, content: Content::new(file.bytes) })
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Cochanges {
    pub name: String,
    pub path: Option<String>,
    pub limit: Option<usize>,
}

impl Operation for Cochanges {
    const NAME: &str = "repo/cochange";
    type Output = Vec<Cochange>;

    fn answer(self, caller: &Caller) -> Result<Vec<Cochange>> {
        let (name, path) = (&self.name, self.path.as_deref());
        REPOSITORY_READ.exercise(caller, name, &format!("cochange {}", path.unwrap_or("**")), |applied, _| {
            let store = store::open_inbound_store(&caller.get_boundary().project.state_dir)?;
            git::list_cochanges(&*store, &applied.config, name, path, self.limit.unwrap_or(usize::MAX))
        })
    }
}

/// Run a PromQL query on the user's metrics, and get the present value of each series.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadMetrics {
    /// The Prometheus integration.
    pub name: String,
    /// As in `sum(rate(errors_total[5m]))`.
    pub expr: String,
}

#[derive(Serialize, Deserialize)]
pub struct Metrics {
    #[serde(flatten)]
    pub provenance: Provenance,
    #[serde(flatten)]
    pub answer: prometheus::Answer,
}

impl Operation for ReadMetrics {
    const NAME: &str = "metrics";
    type Output = Metrics;

    fn answer(self, caller: &Caller) -> Result<Metrics> {
        READ_METRICS.exercise(caller, &self.name, &self.expr, |applied, provenance| {
            let answer = prometheus::run_query(&Client::own(caller)?, &applied.config, &self.name, &self.expr)?;
            Ok(Metrics { provenance, answer })
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct LastValues {
    pub name: String,
}

impl Operation for LastValues {
    const NAME: &str = "metrics/last";
    type Output = Vec<prometheus::LastValue>;

    fn answer(self, caller: &Caller) -> Result<Self::Output> {
        READ_METRICS.exercise(caller, &self.name, "the last values", |applied, _| {
            prometheus::list_last_values(
                &*store::open_inbound_store(&caller.get_boundary().project.state_dir)?,
                &applied.config,
                &self.name,
            )
        })
    }
}
