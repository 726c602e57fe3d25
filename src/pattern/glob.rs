//! Wildcards: `*` within a segment, and `**` for any number of segments.

#[derive(Clone, Copy)]
pub enum Case {
    Exact,
    Any,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Glob {
    text: String,
    /// How many bytes at its start are plain ASCII. Nearly every mismatch shows in them.
    literal: usize,
    /// In a field's value a slash is a character like any other.
    has_segments: bool,
}

impl Glob {
    pub fn path(text: &str) -> Self {
        // `push:acme/app:**` ends its segment anyhow and goes on to any depth.
        let spell_out = |segment: &str| match segment.strip_suffix("**").filter(|head| !head.is_empty()) {
            Some(head) => format!("{head}*/**"),
            None => segment.to_owned(),
        };
        let text = if text.contains("**") {
            text.split('/').map(spell_out).collect::<Vec<_>>().join("/")
        } else {
            text.into()
        };
        Self::new(text, true)
    }

    pub fn value(text: &str) -> Self {
        Self::new(text.to_owned(), false)
    }

    fn new(text: String, has_segments: bool) -> Self {
        let plain = text.find(|c: char| c == '*' || !c.is_ascii()).unwrap_or(text.len());
        // `/a/**` matches `/a` too.
        let literal = text[..plain].trim_end_matches('/').len();
        Self { text, literal, has_segments }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn is_specific(&self) -> bool {
        !self.text.ends_with('*')
    }

    /// Whether some text matches both field values.
    pub fn intersects(&self, other: &Self) -> bool {
        fn split_affixes(glob: &Glob) -> Option<(&str, &str)> {
            Some((glob.text.split_once('*')?.0, glob.text.rsplit_once('*')?.1))
        }
        match (split_affixes(self), split_affixes(other)) {
            (None, _) => other.matches(&self.text, Case::Exact),
            (_, None) => self.matches(&other.text, Case::Exact),
            (Some((prefix, suffix)), Some((other_prefix, other_suffix))) => {
                (prefix.starts_with(other_prefix) || other_prefix.starts_with(prefix))
                    && (suffix.ends_with(other_suffix) || other_suffix.ends_with(suffix))
            }
        }
    }

    pub fn matches(&self, text: &str, case: Case) -> bool {
        let pairs = self.text.as_bytes()[..self.literal].iter().zip(text.as_bytes());
        if pairs.take_while(|(_, byte)| byte.is_ascii()).any(|(own, byte)| !own.eq_ignore_ascii_case(byte)) {
            return false;
        }
        if !self.has_segments {
            return segment_matches(&self.text, text, case);
        }
        let same = |wanted: &&str, segment: &&str| segment_matches(wanted, segment, case);
        wildcard_match(self.text.split('/'), text.split('/'), |wanted| *wanted == "**", same)
    }
}

fn segment_matches(wanted: &str, text: &str, case: Case) -> bool {
    let same = |a: &char, b: &char| match case {
        Case::Exact => a == b,
        Case::Any if a.is_ascii() && b.is_ascii() => a.eq_ignore_ascii_case(b),
        Case::Any => a.to_uppercase().eq(b.to_uppercase()) || a.to_lowercase().eq(b.to_lowercase()),
    };
    wanted == "*" || wildcard_match(wanted.chars(), text.chars(), |wanted| *wanted == '*', same)
}

/// Backtracks to the latest star only, which is enough and keeps the time at pattern × text.
fn wildcard_match<P: Iterator + Clone, T: Iterator + Clone>(
    mut pattern: P,
    mut text: T,
    is_star: impl Fn(&P::Item) -> bool,
    same: impl Fn(&P::Item, &T::Item) -> bool,
) -> bool {
    let mut after_star: Option<(P, T)> = None;
    loop {
        let wanted = pattern.next();
        if wanted.as_ref().is_some_and(&is_star) {
            after_star = Some((pattern.clone(), text.clone()));
            continue;
        }
        match (wanted, text.next()) {
            (None, None) => return true,
            (Some(wanted), Some(item)) if same(&wanted, &item) => continue,
            _ => {}
        }
        let Some((rest, skipped)) = &mut after_star else { return false };
        if skipped.next().is_none() {
            return false;
        }
        (pattern, text) = (rest.clone(), skipped.clone());
    }
}
