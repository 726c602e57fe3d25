//! Whether a failed read may pass if it is tried again, and how long its service wants to be left alone.

use std::io::{Cursor, Read};
use std::time::Duration;

use http::header::{DATE, RETRY_AFTER};
use http::{HeaderMap, Response};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use ureq::Body;

use crate::boundary::wire;
use crate::error::{Cause, Result};

/// Google asks for a second at least.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const FIRST_RECONNECT: Duration = Duration::from_millis(250);
/// What GitHub asks for after a secondary limit that comes with no header.
const SECONDARY_PAUSE: Duration = Duration::from_secs(60);
const MAX_REASON_BYTES: u64 = 16 * 1024;
/// A reset above this is a Unix time, as at GitHub, and one below it counts from now, as at Brave.
const EPOCH_FROM: u64 = 1_000_000_000;
/// Google's limits, which can come as a 403.
const RATE_REASONS: [&str; 2] = ["\"rateLimitExceeded\"", "\"userRateLimitExceeded\""];
/// OpenAI's and Anthropic's 429 for money that has run out.
const SPENT_REASONS: [&str; 2] = ["\"insufficient_quota\"", "\"enforced_spend_limit_reached\""];

#[derive(Clone, Copy)]
pub enum RetryReason {
    Unreached,
    Busy,
    /// The service named the pause.
    Paused(Duration),
}

impl RetryReason {
    /// Reads the start of the body where the reason may be only there, and gives the reply back whole.
    pub fn of(response: Response<Body>) -> Result<(Option<Self>, Response<Body>)> {
        if let Some(code) = response.headers().get(wire::ERROR) {
            return Ok(((code == "upstream").then_some(Self::Unreached), response));
        }
        let (head, mut body) = response.into_parts();
        let (status, mut start) = (head.status.as_u16(), Vec::new());
        if matches!(status, 403 | 429) {
            let mut rest = body.into_reader();
            let read = rest.by_ref().take(MAX_REASON_BYTES).read_to_end(&mut start);
            read.cause(|| format!("the answer was {}, and was cut short", head.status))?;
            body = Body::builder().reader(Cursor::new(start.clone()).chain(rest));
        }
        Ok((
            Self::classify_status(status, &head.headers, &String::from_utf8_lossy(&start)),
            Response::from_parts(head, body),
        ))
    }

    fn classify_status(status: u16, headers: &HeaderMap, reason: &str) -> Option<Self> {
        let says = |reasons: [&str; 2]| reasons.iter().any(|it| reason.contains(it));
        let named = parse_retry_after(headers)
            .or_else(|| parse_rate_limit_reset(headers).filter(|_| matches!(status, 403 | 429)))
            .or(reason.contains("secondary rate limit").then_some(SECONDARY_PAUSE));
        let may_pass = match (status, text(headers, "x-should-retry")) {
            (..400, _) | (_, Some("false")) => false,
            (_, Some("true")) => true,
            (403, _) => named.is_some() || says(RATE_REASONS),
            (429, _) => !says(SPENT_REASONS),
            // Anthropic and Notion say 529 when they are overloaded.
            _ => matches!(status, 408 | 500 | 502 | 503 | 504 | 529),
        };
        may_pass.then(|| named.map_or(Self::Busy, Self::Paused))
    }

    pub fn pause(self, retries: u32) -> Duration {
        match self {
            Self::Unreached => FIRST_RECONNECT * 2u32.pow(retries),
            Self::Busy => FIRST_PAUSE * 2u32.pow(retries),
            Self::Paused(pause) => pause,
        }
    }

    pub fn named_pause(self) -> Option<Duration> {
        if let Self::Paused(pause) = self { Some(pause) } else { None }
    }
}

fn parse_retry_after(headers: &HeaderMap) -> Option<Duration> {
    let counted = |name, per_second: f64| {
        Duration::try_from_secs_f64(text(headers, name)?.parse::<f64>().ok()? / per_second).ok()
    };
    counted("retry-after-ms", 1000.0)
        .or_else(|| counted(RETRY_AFTER.as_str(), 1.0))
        .or_else(|| Some(compute_delay_until(headers, parse_date_header(headers, RETRY_AFTER.as_str())?)))
}

/// Until every allowance that is used up has been renewed. Each header lists one number for each allowance.
fn parse_rate_limit_reset(headers: &HeaderMap) -> Option<Duration> {
    let numbers = |name| text(headers, name).unwrap_or_default().split(',').map(|it| it.trim().parse::<u64>().ok());
    let limits = numbers("x-ratelimit-limit").chain(std::iter::repeat(None));
    let allowances = numbers("x-ratelimit-remaining").zip(limits).zip(numbers("x-ratelimit-reset"));
    // A limit of 0 is one that the plan doesn't have.
    let used_up = allowances.filter(|((left, limit), _)| *left == Some(0) && *limit != Some(0));
    let pauses = used_up.filter_map(|(_, reset)| match reset? {
        seconds @ ..EPOCH_FROM => Some(Duration::from_secs(seconds)),
        time => Some(compute_delay_until(headers, Timestamp::from_second(time.try_into().ok()?).ok()?)),
    });
    pauses.max().map(|pause| pause.max(FIRST_PAUSE))
}

/// By the service's clock, if it shows it.
fn compute_delay_until(headers: &HeaderMap, time: Timestamp) -> Duration {
    parse_date_header(headers, DATE.as_str())
        .unwrap_or_else(Timestamp::now)
        .duration_until(time)
        .try_into()
        .unwrap_or_default()
}

fn parse_date_header(headers: &HeaderMap, name: &str) -> Option<Timestamp> {
    DateTimeParser::new().parse_timestamp(text(headers, name)?).ok()
}

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}
