//! Gets a request the consent that it needs: a grant, an approval, or room under its rate limit.

mod obtain;
mod rate_limit;
mod request;

pub use obtain::obtain_consent;
pub use rate_limit::enforce_rate_limit;
