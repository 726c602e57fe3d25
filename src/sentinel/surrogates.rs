//! The tokens that a session's clients hold in place of credentials.

use ring::hmac;

use crate::config::known_prefix;
use crate::connector::Connector;
use crate::secret::{Secret, random_hex};

const MARK: &str = "muse";
/// Telegram's libraries reject a token that doesn't start with a number and a colon.
const NUMERIC_ID_PREFIX: &str = "1:";
const RANDOM_DIGITS: usize = 32;

/// Derives each connector's surrogate from one random key, so that a later apply needs no new state.
pub struct Surrogates(hmac::Key);

impl Default for Surrogates {
    fn default() -> Self {
        Self(hmac::Key::new(hmac::HMAC_SHA256, random_hex(32).as_bytes()))
    }
}

impl Surrogates {
    pub fn derive_surrogate(&self, connector: &Connector, real: Option<&Secret>) -> String {
        let prefixes = &connector.kind.token_prefixes;
        let shared = prefixes.iter().filter(|prefix| real.is_some_and(|real| real.expose().starts_with(*prefix)));
        let prefix = shared.max_by_key(|prefix| prefix.len()).or(prefixes.first());
        let prefix = prefix.map(String::as_str).or_else(|| known_prefix(real?.expose()));
        let prefix = prefix.or_else(|| has_numeric_id(real?.expose()).then_some(NUMERIC_ID_PREFIX));
        format!("{}{MARK}{}", prefix.unwrap_or_default(), self.derive_random_part(connector))
    }

    pub(super) fn derive_random_part(&self, connector: &Connector) -> String {
        hex::encode(&hmac::sign(&self.0, connector.name.as_bytes()).as_ref()[..RANDOM_DIGITS / 2])
    }

    pub(super) fn find_random_part(token: &str) -> Option<&str> {
        let (start, random) = token.split_at_checked(token.len().checked_sub(RANDOM_DIGITS)?)?;
        start.ends_with(MARK).then_some(random)
    }
}

fn has_numeric_id(token: &str) -> bool {
    token.split_once(':').is_some_and(|(id, _)| id.parse::<u64>().is_ok())
}
