//! How long an approval or a grant lasts.

use std::fmt;
use std::time::Duration;

use crate::config::Period;
use crate::error::{Error, Result};
use crate::store::consent::Scope;

/// How long a request stays pending, and how long its approval can be consumed by default.
pub(super) const APPROVAL_TTL: Duration = Duration::from_secs(3600);

/// A permission ends with its `scope` or after its `ttl`, whichever is first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lifetime {
    pub scope: Scope,
    pub ttl: Option<Duration>,
}

impl Lifetime {
    pub const ONCE: Self = Self { scope: Scope::Once, ttl: None };

    /// `scope` defaults to `Once`, or to `Perpetual` if there is a `ttl`.
    pub fn new(scope: Option<Scope>, ttl: Option<Duration>) -> Result<Self> {
        if ttl.is_some_and(|ttl| ttl.as_millis() == 0) {
            return Err(Error::usage("with that --ttl nothing would be allowed").help("give a time, as in `--ttl 1h`"));
        }
        Ok(Self { scope: scope.unwrap_or(if ttl.is_some() { Scope::Perpetual } else { Scope::Once }), ttl })
    }

    /// An approval must not outlast the grants that are created with it.
    pub(super) fn get_approval_ttl(self) -> Duration {
        match (self.scope, self.ttl) {
            (_, None) => APPROVAL_TTL,
            (Scope::Once, Some(ttl)) => ttl,
            (Scope::Session | Scope::Perpetual, Some(ttl)) => ttl.min(APPROVAL_TTL),
        }
    }
}

impl fmt::Display for Lifetime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.scope, self.ttl.map(Period)) {
            (Scope::Once, None) => write!(f, "once"),
            (Scope::Once, Some(ttl)) => write!(f, "once within {ttl}"),
            (Scope::Session, None) => write!(f, "for one session"),
            (Scope::Session, Some(ttl)) => write!(f, "for one session, at most {ttl}"),
            (Scope::Perpetual, None) => write!(f, "until revoked"),
            (Scope::Perpetual, Some(ttl)) => write!(f, "for {ttl}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn default_scope_depends_on_ttl() {
        assert_eq!(Lifetime::new(None, None).unwrap(), Lifetime::ONCE);
        assert_eq!(Lifetime::new(None, Some(APPROVAL_TTL)).unwrap().scope, Scope::Perpetual);
        assert!(Lifetime::new(None, Some(Duration::from_micros(999))).is_err());
    }

    #[test]
    fn approval_does_not_outlast_its_grants() {
        let get_ttl = |scope, ttl| Lifetime { scope, ttl: Some(ttl) }.get_approval_ttl();
        assert_eq!(get_ttl(Scope::Perpetual, APPROVAL_TTL / 2), APPROVAL_TTL / 2);
        assert_eq!(get_ttl(Scope::Session, APPROVAL_TTL * 2), APPROVAL_TTL);
        assert_eq!(get_ttl(Scope::Once, APPROVAL_TTL * 2), APPROVAL_TTL * 2);
    }
}
