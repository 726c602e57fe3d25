//! The token inside one path segment, as in Telegram's `/botTOKEN/getMe`.

use percent_encoding::{percent_decode_str, utf8_percent_encode};

use super::query::ESCAPED_IN_COMPONENT;
use crate::url::Url;

/// Stored, so it never changes. The base URL's path and the template follow it.
const BINDING_ID_PREFIX: &str = "in the path ";
const PLACEHOLDER: &str = "{credential}";

/// The segments that go between a base URL's path and the path that rules see.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathTemplate {
    base_path: String,
    prefix: String,
    suffix: String,
}

impl PathTemplate {
    /// `None` unless `template` is a normalized path that has `{credential}` once, and no trailing slash.
    pub fn parse(base: &Url, template: &str) -> Option<Self> {
        let (prefix, suffix) = template.split_once(PLACEHOLDER)?;
        let example = format!("{prefix}0{suffix}");
        let is_normalized = Url::new(base.origin().clone(), &example).is_ok_and(|url| url.prefix() == example);
        (is_normalized && !example.contains("//") && !example.contains('%')).then(|| Self {
            base_path: base.prefix().to_owned(),
            prefix: prefix.to_owned(),
            suffix: suffix.to_owned(),
        })
    }

    /// Whether a rule's `path_glob` was written with the template's segments, and a wildcard for the credential.
    pub fn overlaps_path(&self, path_glob: &str) -> bool {
        self.prefix.len() > 1 && path_glob.strip_prefix(&self.prefix).is_some_and(|rest| rest.starts_with('*'))
    }

    pub(super) fn format_template(&self) -> String {
        format!("{}{}{PLACEHOLDER}{}", self.base_path, self.prefix, self.suffix)
    }

    pub(super) fn format_binding_id(&self) -> String {
        format!("{BINDING_ID_PREFIX}{}", self.format_template())
    }

    /// The value in the placeholder's position, and `url` without the template's segments.
    pub(super) fn split_url(&self, url: &Url) -> Option<(String, Url)> {
        let tail = url.target().strip_prefix(&self.base_path)?.strip_prefix(&self.prefix)?;
        let segment_end = tail.find(['/', '?']).unwrap_or(tail.len());
        let value = tail[..segment_end].strip_suffix(self.suffix.split('/').next()?)?;
        let remainder = tail[value.len()..].strip_prefix(&self.suffix)?;
        if !remainder.is_empty() && !remainder.starts_with(['/', '?']) {
            return None;
        }
        let remainder = Url::new(url.origin().clone(), &format!("{}{remainder}", self.base_path)).ok()?;
        Some((percent_decode_str(value).decode_utf8_lossy().into_owned(), remainder))
    }

    /// The path and query of `url`, with the template's segments. `None` if `url` is not below the base URL.
    pub(super) fn format_target(&self, url: &Url, token: &str) -> Option<String> {
        let remainder = url.target().strip_prefix(&self.base_path)?;
        let remainder = if url.path() == "/" { &remainder[1..] } else { remainder };
        let encoded = utf8_percent_encode(token, ESCAPED_IN_COMPONENT).to_string();
        // Telegram's colon stays literal. A mix of literal and escaped punctuation would be unknown to the scrubber.
        let segment = if encoded.replace("%3A", ":") == token { token } else { &encoded };
        Some(format!("{}{}{segment}{}{remainder}", self.base_path, self.prefix, self.suffix))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_url(target: &str) -> Url {
        format!("https://example.com{target}").parse().unwrap()
    }

    #[test]
    fn a_token_is_inserted_and_removed_at_the_same_position() {
        for (base, template, plain, token, placed) in [
            ("", "/bot{credential}", "/getMe?a=1", "1:a-b", "/bot1:a-b/getMe?a=1"),
            ("/api", "/k/{credential}.v1/x", "/api/items", "a/b:c", "/api/k/a%2Fb%3Ac.v1/x/items"),
            ("/v3", "/{credential}", "/v3", "abc", "/v3/abc"),
            ("", "/v3/{credential}", "/?a=1", "abc", "/v3/abc?a=1"),
        ] {
            let template = PathTemplate::parse(&parse_url(base), template).unwrap();
            assert_eq!(template.format_target(&parse_url(plain), token).unwrap(), placed);
            assert_eq!(template.split_url(&parse_url(placed)), Some((token.to_owned(), parse_url(plain))));
        }
    }

    #[test]
    fn an_invalid_template_is_rejected() {
        for template in [
            "/bot",
            "bot{credential}",
            "/{credential}/",
            "/a?k={credential}",
            "/{credential}/{credential}",
            "/%4{credential}",
        ] {
            assert_eq!(PathTemplate::parse(&parse_url(""), template), None, "{template}");
        }
    }
}
