//! The JSON in which programs keep tokens, under the names that each of them uses.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use serde_json::{Map, Value};

use crate::credential::Client;
use crate::error::{Error, Result};
use crate::secret::Secret;

/// Where a file of settings has its key.
pub const KEY_FIELDS: [&str; 2] = ["api_key", "apiKey"];
const TOKEN_FIELDS: [&str; 3] = ["access_token", "token", "bot_token"];
const EXPIRY_FIELDS: [&str; 4] = ["expiry", "token_expiry", "expires_at", "expiry_date"];
/// As seconds this is the year 5138, so anything above it counts milliseconds.
const MAX_SECONDS: f64 = 1e11;

pub fn is_secret_field(name: &str) -> bool {
    KEY_FIELDS.contains(&name)
        || TOKEN_FIELDS.contains(&name)
        || ["refresh_token", "client_secret", "private_key", "AccessKeyId", "SecretAccessKey", "SessionToken"]
            .contains(&name)
}

pub struct Saved(Map<String, Value>);

impl Saved {
    /// Tells an object, even a broken one, from a secret that happens to start with a brace.
    pub fn resembles_json(text: &str) -> bool {
        let inside = text.trim_start().strip_prefix('{').map(str::trim_start);
        inside.is_some_and(|inside| inside.starts_with(['"', '\'', '“', '}']) || inside.contains([':', '\n']))
    }

    pub fn parse(text: &str) -> Result<Self> {
        // serde's own message may quote a value.
        serde_json::from_str(text).map(Self).map_err(|cause| {
            let what = if cause.is_eof() { "cut short" } else { "invalid" };
            Error::usage(format!("it is JSON that is {what} at line {}, column {}", cause.line(), cause.column()))
                .help("use the file as it was saved: whole, with straight double quotes, and without comments")
        })
    }

    pub fn get_text(&self, field: &str) -> Option<&str> {
        self.0.get(field)?.as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    pub fn get_section(&self, field: &str) -> Option<Self> {
        self.0.get(field)?.as_object().cloned().map(Self)
    }

    pub fn get_secret(&self, field: &str) -> Result<Option<Secret>> {
        match self.get_text(field) {
            Some(text) if text.contains(char::is_control) => {
                Err(Error::usage(format!("its `{field}` has several lines, or a control character")))
            }
            text => Ok(text.map(Secret::new)),
        }
    }

    /// The key or access token.
    pub fn get_token(&self) -> Result<Option<Secret>> {
        let mut present = KEY_FIELDS.iter().chain(&TOKEN_FIELDS).filter(|field| self.get_text(field).is_some());
        let Some(first) = present.next() else { return Ok(None) };
        match present.find(|other| self.get_text(other) != self.get_text(first)) {
            Some(other) => Err(Error::usage(format!("it has one secret in `{first}` and another in `{other}`"))
                .help("give the one that you mean alone, to `muse secret set`")),
            None => self.get_secret(first),
        }
    }

    pub fn get_client(&self) -> Result<Client> {
        let id = self.get_text("client_id").ok_or_else(|| Error::usage("it has no `client_id`"))?;
        Ok(Client { id: id.to_owned(), secret: self.get_secret("client_secret")? })
    }

    pub fn get_base_url(&self) -> Option<&str> {
        ["base_url", "baseUrl", "baseURL", "api_url", "apiUrl"].iter().find_map(|field| self.get_text(field))
    }

    pub fn list_scopes(&self) -> Vec<String> {
        let listed = match self.0.get("scopes").or(self.0.get("scope")) {
            Some(Value::Array(scopes)) => scopes.iter().filter_map(Value::as_str).collect(),
            other => Vec::from_iter(other.and_then(Value::as_str)),
        };
        listed.iter().flat_map(|text| text.split([' ', ','])).filter(|it| !it.is_empty()).map(Into::into).collect()
    }

    pub fn get_number(&self, field: &str) -> Option<f64> {
        self.0.get(field)?.as_f64().or_else(|| self.get_text(field)?.parse().ok())
    }

    /// `expires_in` is no use here, as a file doesn't say when it was counted from.
    pub fn get_expiry(&self) -> Option<Timestamp> {
        EXPIRY_FIELDS.iter().find_map(|field| match self.get_number(field) {
            Some(count) if count > MAX_SECONDS => Timestamp::from_millisecond(count as i64).ok(),
            Some(seconds) => Timestamp::from_second(seconds as i64).ok(),
            None => {
                let text = self.get_text(field)?;
                // Python's libraries write UTC without saying so.
                text.parse().or_else(|_| Offset::UTC.to_timestamp(text.parse::<DateTime>()?)).ok()
            }
        })
    }
}
