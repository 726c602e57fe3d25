//! Instant queries, as Prometheus and VictoriaMetrics answer them.

use std::collections::BTreeMap;
use std::time::Duration;

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::client::{Call, Client, Payload};
use crate::config::Integration;
use crate::error::{Cause, Error, Result};
use crate::integrations::response;

/// Proxies refuse long URLs, and some allow nothing but GET.
const MAX_GET_BYTES: usize = 4000;
const MAX_LABEL_BYTES: usize = 8192;
const HISTOGRAMS: &str =
    "native histograms are left out: use histogram_count(), histogram_sum() or histogram_quantile()";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Answer {
    /// For a range, one for each sample.
    pub series: Vec<Series>,
    /// Part of the data is missing from it.
    pub partial: bool,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(super) is_instant: bool,
    /// How many series were passed over for the size of their labels.
    #[serde(skip)]
    pub(super) oversized: usize,
}

impl Answer {
    /// Cuts it to its first results, and says so.
    pub fn keep(&mut self, count: usize) {
        if self.series.len() > count {
            self.series.truncate(count);
            self.partial = true;
            self.warnings.push(format!("only the first {count} results are shown: narrow or aggregate the query"));
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Series {
    pub labels: BTreeMap<String, String>,
    /// As the server wrote it, so possibly `NaN` or `+Inf`.
    pub value: String,
    /// In Unix seconds.
    pub time: f64,
}

impl Series {
    /// As PromQL writes it: `up{job="api"}`. Empty if there are no labels.
    pub fn selector(&self) -> String {
        let (name, mut parts) = match self.labels.get("__name__") {
            Some(name) if !is_bare(&name.replace(':', "_")) => ("", vec![format!("{name:?}")]),
            name => (name.map_or("", String::as_str), Vec::new()),
        };
        for (label, value) in self.labels.iter().filter(|(label, _)| *label != "__name__") {
            parts.push(if is_bare(label) { format!("{label}={value:?}") } else { format!("{label:?}={value:?}") });
        }
        match parts.join(",") {
            labels if labels.is_empty() => name.into(),
            labels => format!("{name}{{{labels}}}"),
        }
    }
}

/// Any other name, such as OpenTelemetry's `service.name`, is quoted.
fn is_bare(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[derive(Deserialize)]
struct Envelope<'a> {
    #[serde(borrow)]
    data: Option<Data<'a>>,
    error: Option<String>,
    warnings: Option<Vec<String>>,
    #[serde(default, rename = "isPartial")]
    is_partial: bool,
}

#[derive(Deserialize)]
struct Data<'a> {
    #[serde(rename = "resultType")]
    kind: String,
    #[serde(borrow)]
    result: &'a RawValue,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Samples<'a> {
    metric: BTreeMap<String, String>,
    value: Option<(f64, String)>,
    #[serde(borrow)]
    values: Vec<(f64, &'a str)>,
    #[serde(alias = "histograms")]
    histogram: Option<IgnoredAny>,
}

/// Shows each sample to `see` and keeps none: parsed whole, a reply takes many times its size.
pub fn ask(client: &Client, name: &str, expr: &str, timeout: Duration, see: impl FnMut(&Series)) -> Result<Answer> {
    let form = form_urlencoded::Serializer::new(String::new()).append_pair("query", expr).finish();
    let connector = Integration::get_service_name(name);
    let mut call = Call::new(&connector, Method::GET, &format!("/api/v1/query?{form}"));
    if form.len() > MAX_GET_BYTES {
        call = Call { body: Payload::Bytes(form.into()), ..Call::new(&connector, Method::POST, "/api/v1/query") };
        call.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
    }
    let mut reply = Call { timeout: Some(timeout), ..call }.send(client)?;
    let body = reply.bytes(response::MAX_BYTES)?;
    match serde_json::from_slice(&body) {
        Ok(Envelope { error: Some(error), .. }) => Err(Error::failed(error)),
        Ok(Envelope { data: Some(data), warnings, is_partial, .. }) if reply.status.is_success() => {
            let is_instant = ["vector", "scalar"].contains(&data.kind.as_str());
            let mut answer = Answer { warnings: warnings.unwrap_or_default(), is_instant, ..Answer::default() };
            read(data, &mut answer, see).cause(|| "the query's result can't be read")?;
            answer.partial = is_partial || !answer.warnings.iter().all(|warning| is_remark(warning));
            Ok(answer)
        }
        _ => Err(response::describe_unexpected(&reply, &body).help("`url` must be what comes before /api/v1/query")),
    }
}

/// One on the query itself, or the count of those beyond ten. Any other is of data that is missing.
fn is_remark(warning: &str) -> bool {
    warning.starts_with("PromQL ") || warning.ends_with(" annotations omitted")
}

fn read(Data { kind, result }: Data, answer: &mut Answer, mut see: impl FnMut(&Series)) -> serde_json::Result<()> {
    if ["scalar", "string"].contains(&kind.as_str()) {
        let sample: Option<(f64, String)> = serde_json::from_str(result.get())?;
        sample.into_iter().for_each(|(time, value)| see(&Series { labels: BTreeMap::new(), value, time }));
        return Ok(());
    }
    let mut has_histograms = false;
    for samples in serde_json::from_str::<Option<Vec<&RawValue>>>(result.get())?.unwrap_or_default() {
        let Samples { metric, value, values, histogram } = serde_json::from_str(samples.get())?;
        has_histograms |= histogram.is_some();
        let mut series = Series { labels: metric, value: String::new(), time: 0.0 };
        if series.selector().len() > MAX_LABEL_BYTES {
            answer.oversized += 1;
            continue;
        }
        for (time, value) in value.into_iter().chain(values.into_iter().map(|(time, value)| (time, value.into()))) {
            (series.time, series.value) = (time, value);
            see(&series);
        }
    }
    answer.warnings.extend(has_histograms.then(|| HISTOGRAMS.into()));
    Ok(())
}
