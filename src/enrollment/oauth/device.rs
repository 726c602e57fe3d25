//! The device flow (RFC 8628): the person types a code at the service, while muse asks whether they have.

use std::time::{Duration, Instant};

use super::login::{Consent, Login};
use crate::boundary::Code;
use crate::boundary::oauth::TokenOutcome;
use crate::error::Result;
use crate::url::Url;

const GRANT_TYPE: &str = "urn:ietf:params:oauth:grant-type:device_code";
/// The RFC's default interval, and what `slow_down` adds to it.
const STEP: Duration = Duration::from_secs(5);
const MAX_WAIT: Duration = Duration::from_secs(30 * 60);

/// `invite` is given the page to visit and the code to type there.
pub fn log_in_by_device(login: &Login, device_url: &Url, invite: impl FnOnce(&Url, &str)) -> Result<Consent> {
    let fields = match login.post_form(device_url, &[("scope", &login.request.scopes.join(" "))])? {
        TokenOutcome::Accepted(response) => response.fields,
        TokenOutcome::Rejected { error, .. } => return Err(login.create_error(&error)),
    };
    let page = fields.get_text("verification_uri").and_then(|page| page.parse::<Url>().ok());
    let (Some(page), Some(user_code), Some(device_code)) =
        (page, fields.get_text("user_code"), fields.get_text("device_code"))
    else {
        return Err(login.create_error("with no code to type"));
    };
    let seconds = |field| fields.get_number(field).map(|it| Duration::from_secs((it as u64).max(1)).min(MAX_WAIT));
    let deadline = Instant::now() + seconds("expires_in").unwrap_or(MAX_WAIT);
    let mut interval = seconds("interval").unwrap_or(STEP);
    invite(&page, user_code);
    while Instant::now() < deadline {
        std::thread::sleep(interval);
        match login.post_form(&login.request.token_url, &[("grant_type", GRANT_TYPE), ("device_code", device_code)]) {
            Ok(TokenOutcome::Rejected { error, .. }) if error == "authorization_pending" => {}
            Ok(TokenOutcome::Rejected { error, is_transient, backoff }) if is_transient || error == "slow_down" => {
                interval = (interval + STEP).max(backoff.unwrap_or_default());
            }
            Err(denial) if denial.code == Code::Upstream => interval += STEP,
            answer => return login.parse_consent(answer?),
        }
    }
    Err(login.create_error("nothing but \"not yet\" until the code expired"))
}
