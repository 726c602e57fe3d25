//! Values that the file writes as strings.

use std::fmt::{self, Display};
use std::str::FromStr;
use std::time::Duration;

use crate::serde_as_text;

const UNITS: [(&str, u64); 5] = [("d", 86_400_000), ("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)];

/// A length of time such as `30s`, `5m`, `1h30m` or `90d`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Period(pub Duration);

impl Period {
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }
}

impl FromStr for Period {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let span = text.parse::<jiff::Span>().ok();
        let signed = span.and_then(|span| span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok());
        let duration = signed.and_then(|signed| Duration::try_from(signed).ok());
        duration.map(Self).ok_or("write a length of time with its unit, as in `30s`, `5m`, `1h` or `90d`")
    }
}

impl Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let millis = self.0.as_millis() as u64;
        let unit = UNITS.into_iter().find(|(_, length)| millis > 0 && millis.is_multiple_of(*length));
        let (name, length) = unit.unwrap_or(("s", 1000));
        write!(f, "{}{name}", millis / length)
    }
}

/// So many in so long, such as `100/h` or `5/10s`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rate {
    pub count: u32,
    pub per: Period,
}

impl FromStr for Rate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rate = text.split_once('/').and_then(|(count, per)| {
            let per = per.trim().parse().or_else(|_| format!("1{}", per.trim()).parse()).ok()?;
            Some(Self { count: count.trim().parse().ok()?, per })
        });
        let rate = rate.filter(|rate| rate.count > 0 && !rate.per.0.is_zero());
        rate.ok_or("write a rate as a count and a unit of time, as in `100/h` or `5/10s`")
    }
}

impl Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.count, self.per)
    }
}

serde_as_text!(Period);
serde_as_text!(Rate);

/// The schema of a type that is written as a string. `format` names it for muse's own checks.
macro_rules! text_schema {
    ($type:ty, $format:literal $(, $key:literal: $value:expr)*) => {
        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                $format.into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({ "type": "string", "format": $format $(, $key: $value)* })
            }
        }
    };
}

text_schema!(Period, "period");
text_schema!(Rate, "rate");
text_schema!(crate::pattern::Pattern, "rule");
text_schema!(crate::url::Url, "http-url", "pattern": "^[Hh][Tt][Tt][Pp][Ss]?://[^/?#@]+([/?#].*)?$");
text_schema!(crate::url::Authority, "authority");
text_schema!(crate::url::HostPattern, "host-pattern");
text_schema!(super::EgressRule, "egress-rule");
