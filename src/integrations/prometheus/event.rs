//! What a series' new value means, given its last.

use crate::config::Query;

/// For a query that names neither a threshold nor a change.
const DEFAULT_CHANGE: f64 = 0.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    Above,
    Below,
}

impl Side {
    pub const BOTH: [Self; 2] = [Self::Above, Self::Below];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Above => "above",
            Self::Below => "below",
        }
    }

    fn threshold(self, query: &Query) -> Option<f64> {
        match self {
            Self::Above => query.above,
            Self::Below => query.below,
        }
    }

    fn is_past(self, value: f64, level: f64) -> bool {
        match self {
            Self::Above => value > level,
            Self::Below => value < level,
        }
    }
}

/// A series at its last finite value.
#[derive(Debug, Clone, Copy)]
pub struct State {
    pub value: f64,
    /// From a crossing until its recovery.
    pub breach: Option<Side>,
}

pub struct Event {
    /// `above`, `below`, `recovered` or `changed`.
    pub kind: &'static str,
    /// Follows the series' name in a sentence.
    pub phrase: String,
    pub threshold: Option<f64>,
    pub salience: f64,
}

pub fn evaluate_sample(query: &Query, last: Option<State>, value: f64) -> (State, Option<Event>) {
    let with_threshold = |side: Side| Some((side, side.threshold(query)?));
    let was = last.and_then(|last| with_threshold(last.breach?));
    let still = was.filter(|(side, threshold)| side.is_past(value, query.recover.unwrap_or(*threshold)));
    let is =
        still.or_else(|| Side::BOTH.into_iter().filter_map(with_threshold).find(|(side, at)| side.is_past(value, *at)));
    let event = match (was, is) {
        (_, Some((side, threshold))) if is != was => Some(Event {
            kind: side.as_str(),
            phrase: format!("is {} {}: {}", side.as_str(), short(threshold), short(value)),
            threshold: Some(threshold),
            salience: 0.7 + 0.3 * weight(threshold, value),
        }),
        (Some((_, threshold)), None) => Some(Event {
            kind: "recovered",
            phrase: format!("has recovered: {}", short(value)),
            threshold: Some(threshold),
            salience: 0.3,
        }),
        _ => last.and_then(|last| change(query, last.value, value)),
    };
    (State { value, breach: is.map(|(side, _)| side) }, event)
}

fn change(query: &Query, from: f64, to: f64) -> Option<Event> {
    let least = query.change.or(query.above.or(query.below).is_none().then_some(DEFAULT_CHANGE))?;
    // 1.2 - 1.0 is a hair under 0.2.
    let is_large = from != to && share(from, to) >= least * (1.0 - 1e-9);
    let verb = if to > from { "rose" } else { "fell" };
    is_large.then(|| Event {
        kind: "changed",
        phrase: format!("{verb} from {} to {}", short(from), short(to)),
        threshold: None,
        salience: weight(from, to),
    })
}

/// Infinite for a change from zero.
fn share(from: f64, to: f64) -> f64 {
    ((to - from) / from).abs()
}

/// Grows with a change: a half for a doubling, and 1 for a change from zero.
fn weight(from: f64, to: f64) -> f64 {
    1.0 - 1.0 / (1.0 + share(from, to))
}

/// Six significant digits.
fn short(value: f64) -> String {
    match format!("{value:.5e}").parse::<f64>().unwrap_or(value) {
        rounded if rounded == 0.0 || (1e-6..1e15).contains(&rounded.abs()) => rounded.to_string(),
        rounded => format!("{rounded:e}"),
    }
}
