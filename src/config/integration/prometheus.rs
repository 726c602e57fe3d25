//! `kind = "prometheus"`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Polling;
use crate::config::problem::{Problem, collect_problems, find_endpoint_problems};
use crate::credential::provider::Reference;
use crate::url::Url;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Prometheus {
    /// The server, with any path prefix: what comes before `/api/v1/query`.
    pub url: Url,
    /// Where the bearer token is.
    pub credential: Option<Reference>,
    /// Sends the credential as the password of HTTP Basic, with this user name.
    pub username: Option<String>,
    /// Lets the credential travel over plain HTTP to a host other than loopback.
    #[serde(default)]
    pub allow_http: bool,
    /// What to watch, by name.
    #[serde(default)]
    pub queries: BTreeMap<String, Query>,
    #[serde(flatten)]
    pub polling: Polling,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Query {
    /// An instant query, in PromQL or MetricsQL.
    pub expr: String,
    /// Reports a series that rises above this.
    pub above: Option<f64>,
    /// Reports a series that falls below this.
    pub below: Option<f64>,
    /// The level that a series must get back to before it has recovered. The default is the threshold.
    pub recover: Option<f64>,
    /// Reports a change of this share from one run to the next: `0.2` is 20%. The default is `0.5` for a query
    /// without a threshold.
    pub change: Option<f64>,
}

impl Prometheus {
    pub(super) fn find_problems(&self) -> Vec<Problem> {
        let mut problems = find_endpoint_problems(&self.url, self.credential.is_some(), self.allow_http);
        for (name, query) in &self.queries {
            let inside = |(key, message)| ([vec!["queries".to_owned(), name.clone()], key].concat(), message);
            problems.extend(query.find_problems().into_iter().map(inside));
        }
        problems
    }
}

impl Query {
    fn find_problems(&self) -> Vec<Problem> {
        let Self { above, below, recover, change, .. } = *self;
        let recovers = match (above, below, recover) {
            (_, _, None) => true,
            (Some(above), None, Some(recover)) => recover <= above,
            (None, Some(below), Some(recover)) => recover >= below,
            _ => false,
        };
        let mut problems = collect_problems([
            (self.expr.trim().is_empty(), "expr", "write a query, such as `up`"),
            (change.is_some_and(|change| change <= 0.0), "change", "write a share above zero: `0.2` is 20%"),
            (above.zip(below).is_some_and(|(above, below)| below > above), "below", "write a level under `above`"),
            (!recovers, "recover", "`recover` goes with one threshold: write a level under `above`, or over `below`"),
        ]);
        for (key, level) in [("above", above), ("below", below), ("recover", recover), ("change", change)] {
            problems.extend(collect_problems([(
                level.is_some_and(|level| !level.is_finite()),
                key,
                "write a finite number",
            )]));
        }
        problems
    }
}
