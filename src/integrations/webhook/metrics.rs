//! `/metrics`, in Prometheus's text format.

use std::collections::BTreeMap;

use crate::integrations::health::{Health, Status};

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

/// Counts by webhook and outcome. Only applied names are counted, so no sender can add a series.
#[derive(Default)]
pub struct Deliveries(BTreeMap<(String, &'static str), i64>);

impl Deliveries {
    pub fn count(&mut self, name: &str, outcome: &'static str) {
        *self.0.entry((name.to_owned(), outcome)).or_default() += 1;
    }
}

pub fn render(statuses: &[Status], deliveries: &Deliveries) -> String {
    let each = |value: fn(&Status) -> Option<i64>| {
        statuses.iter().filter_map(move |status| Some((labels(&status.name, "kind", &status.kind), value(status)?)))
    };
    let health = statuses.iter().flat_map(|status| {
        [Health::New, Health::Ok, Health::Gap, Health::Error, Health::Stale, Health::Disabled]
            .map(|health| (labels(&status.name, "health", health.as_str()), i64::from(health == status.health)))
    });
    let deliveries = deliveries.0.iter().map(|((name, outcome), count)| (labels(name, "outcome", outcome), *count));
    [
        family("muse_deliveries_total", "Requests to each webhook since this process started.", deliveries),
        family("muse_integration_health", "1 for the health that the integration has.", health),
        family("muse_items_total", "Items taken in.", each(|status| Some(status.items))),
        family("muse_observations_total", "Observations made.", each(|status| Some(status.observations))),
        family(
            "muse_last_success_timestamp_seconds",
            "When the integration last succeeded.",
            each(|status| Some(status.last_success?.as_second())),
        ),
    ]
    .concat()
}

fn family(name: &str, help: &str, samples: impl Iterator<Item = (String, i64)>) -> String {
    let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
    let mut text = format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
    text.extend(samples.map(|(labels, value)| format!("{name}{{{labels}}} {value}\n")));
    text
}

fn labels(integration: &str, key: &str, value: &str) -> String {
    let integration = integration.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    format!("integration=\"{integration}\",{key}=\"{value}\"")
}
