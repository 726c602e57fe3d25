//! Mistakes in a config whose values all have the right type.

use crate::url::Url;

/// The keys that lead to a value, and a message that says what to write instead.
pub type Problem = (Vec<String>, String);

/// The problems of the `checks` that failed. Each check is `(has_failed, key, message)`.
pub fn collect_problems<const N: usize>(checks: [(bool, &str, &str); N]) -> Vec<Problem> {
    let failures = checks.into_iter().filter(|(has_failed, ..)| *has_failed);
    failures.map(|(_, key, message)| (vec![key.to_owned()], message.to_owned())).collect()
}

pub fn find_endpoint_problems(url: &Url, has_credential: bool, allow_http: bool) -> Vec<Problem> {
    let is_cleartext = !url.origin().tls && !url.origin().host.is_loopback();
    collect_problems([
        (url.query().is_some(), "url", "this URL is a base for others: remove its `?` and what follows"),
        (
            has_credential && is_cleartext && !allow_http,
            "url",
            "the credential would travel unencrypted: write https://, or add `allow_http = true`",
        ),
    ])
}
