//! A normalized URL.

use std::fmt::{self, Display};
use std::str::FromStr;

use super::{Invalid, Origin, path};

/// Above what any of the services accept.
const MAX_LENGTH: usize = 32 * 1024;

/// An http or https URL with no userinfo, fragment, dot segment or needless escape.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Url {
    origin: Origin,
    /// The path, then `?` and the query if there is one.
    target: String,
    path_length: usize,
}

impl Url {
    /// `target` is a path with an optional query, as in a request line.
    pub fn new(origin: Origin, target: &str) -> Result<Self, Invalid> {
        let check_length =
            |target: &str| (target.len() <= MAX_LENGTH).then_some(()).ok_or(Invalid("the URL is longer than 32 KiB"));
        check_length(target)?;
        let target = target.split_once('#').map_or(target, |(before, _)| before);
        let (path, query) = target.split_once('?').map_or((target, None), |(path, query)| (path, Some(query)));
        let mut target = String::with_capacity(target.len() + 1);
        path::normalize(path, &mut target)?;
        let path_length = target.len();
        if let Some(query) = query {
            target.push('?');
            target.extend(percent_encoding::utf8_percent_encode(query, path::ESCAPED_IN_QUERY));
        }
        // Escapes lengthen it, and a URL must parse again as itself.
        check_length(&target)?;
        Ok(Self { origin, target, path_length })
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    pub fn path(&self) -> &str {
        &self.target[..self.path_length]
    }

    pub fn query(&self) -> Option<&str> {
        self.target.get(self.path_length + 1..)
    }

    /// The path and query, as they go in a request line.
    pub fn target(&self) -> &str {
        &self.target
    }

    /// The path as a prefix of others: without its trailing slash, so empty for a bare origin.
    pub fn prefix(&self) -> &str {
        self.path().trim_end_matches('/')
    }

    /// The rest of the path, if this URL is `base` or lies below it. It always starts with a slash.
    pub fn below(&self, base: &Url) -> Option<&str> {
        let rest = self.path().strip_prefix(base.prefix()).filter(|_| self.origin == base.origin)?;
        if rest.is_empty() { Some("/") } else { rest.starts_with('/').then_some(rest) }
    }

    /// This URL with the spelling of `base`, if only doubled slashes keep it from lying below that.
    pub fn align_with_base(&self, base: &Url) -> Option<Self> {
        let mut rest = self.target();
        for segment in base.prefix().split('/').skip(1) {
            rest = rest.strip_prefix('/')?.trim_start_matches('/').strip_prefix(segment)?;
        }
        let aligned = Self::new(self.origin.clone(), &format!("{}{rest}", base.prefix())).ok()?;
        (aligned != *self && aligned.below(base).is_some()).then_some(aligned)
    }

    /// This URL as a base, followed by `target`, with or without its leading slash.
    pub fn append(&self, target: &str) -> Result<Self, Invalid> {
        let slash = if target.is_empty() || target.starts_with(['/', '?']) { "" } else { "/" };
        Self::new(self.origin.clone(), &format!("{}{slash}{target}", self.prefix()))
    }

    /// Where a link or a Location header on this URL leads.
    pub fn follow(&self, reference: &str) -> Result<Self, Invalid> {
        let first_segment = reference.split(['/', '?', '#']).next().unwrap_or_default();
        let target = match reference.as_bytes() {
            _ if first_segment.contains(':') => return reference.parse(),
            [b'/', b'/', ..] => return Self::parse_after_scheme(self.origin.tls, &reference[2..]),
            [b'/', ..] => reference.to_owned(),
            [b'?', ..] => format!("{}{reference}", self.path()),
            [] | [b'#', ..] => self.target.clone(),
            _ => format!("{}/{reference}", self.path().rsplit_once('/').unwrap_or_default().0),
        };
        Self::new(self.origin.clone(), &target)
    }

    /// The query's decoded names and values.
    pub fn fields(&self) -> form_urlencoded::Parse<'_> {
        form_urlencoded::parse(self.query().unwrap_or_default().as_bytes())
    }

    /// Drops the query fields whose decoded name `is_removed` picks; the others stay byte for byte.
    pub fn remove_fields(&mut self, is_removed: impl Fn(&str) -> bool) {
        if !self.fields().any(|(name, _)| is_removed(&name)) {
            return;
        }
        let is_kept = |field: &&str| !form_urlencoded::parse(field.as_bytes()).any(|(name, _)| is_removed(&name));
        let kept = self.query().unwrap_or_default().split('&').filter(is_kept).collect::<Vec<_>>().join("&");
        self.target.truncate(self.path_length);
        if !kept.is_empty() {
            self.target.extend(["?", &kept]);
        }
    }

    fn parse_after_scheme(tls: bool, rest: &str) -> Result<Self, Invalid> {
        let (authority, target) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        Self::new(Origin::parse(tls, authority)?, target)
    }
}

impl From<Origin> for Url {
    fn from(origin: Origin) -> Self {
        Self { origin, target: "/".into(), path_length: 1 }
    }
}

impl FromStr for Url {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        match text.split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => Self::parse_after_scheme(true, rest),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("http") => Self::parse_after_scheme(false, rest),
            _ => Err(Invalid("a URL starts with https:// or http://")),
        }
    }
}

impl Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin, self.target)
    }
}

crate::serde_as_text!(Url);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equivalent_spellings_have_one_form() {
        let url: Url = "HTTPS://API.example.com:443/a/./b/../%63?q=1#fragment".parse().unwrap();
        assert_eq!(url.to_string(), "https://api.example.com/a/c?q=1");
        assert_eq!(url.follow("../d").unwrap().target(), "/d");
    }

    #[test]
    fn empty_segments_are_kept() {
        for (written, expected) in
            [("/a//b//", "/a//b//"), ("//a", "//a"), ("/a//../b", "/a/b"), ("/a//.", "/a//"), ("/..", "/"), ("", "/")]
        {
            assert_eq!(format!("https://example.com{written}").parse::<Url>().unwrap().path(), expected);
        }
    }

    #[test]
    fn a_prefix_ends_at_a_segment() {
        let base: Url = "https://example.com/api".parse().unwrap();
        for (target, expected) in [("/api/items", Some("/items")), ("/api", Some("/")), ("/apiary", None)] {
            assert_eq!(Url::new(base.origin().clone(), target).unwrap().below(&base), expected);
        }
    }
}
