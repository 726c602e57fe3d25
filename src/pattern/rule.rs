//! A pattern, and how it is parsed and matched.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::str::FromStr;

use super::Subject;
use super::alias::{Alias, Aliases, IdField};
use super::condition::{self, Condition};
use super::glob::{Case, Glob};
use crate::url::{self, Url};

const METHODS: [&str; 8] = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE", "*"];
const MAX_LENGTH: usize = 2048;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern {
    text: String,
    target: Target,
    conditions: Vec<Condition>,
    aliases: Aliases,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum Target {
    /// `loose_path` is there only if it differs from `path`.
    Request {
        method: Option<String>,
        path: Glob,
        loose_path: Option<Glob>,
    },
    Named(Glob),
}

impl Pattern {
    /// Makes it match the aliases of what it matches. Each alias also applies to the results of those before it.
    pub fn with_aliases<'a>(
        self,
        aliases: impl IntoIterator<Item = &'a Alias>,
        id_fields: &BTreeMap<String, IdField>,
    ) -> Self {
        let request = match &self.target {
            Target::Request { method, path, loose_path } => {
                Some((method.as_deref(), loose_path.as_ref().unwrap_or(path)))
            }
            Target::Named(_) => None,
        };
        Self { aliases: Aliases::new(request, aliases, id_fields), ..self }
    }

    /// Whether the subject matches however it is read. For rules that let something through.
    pub fn matches_all_forms(&self, subject: &Subject) -> bool {
        let target_matches = match &self.target {
            Target::Request { method, path, loose_path } => {
                method.as_ref().is_none_or(|method| method == subject.method)
                    && path.matches(subject.path, Case::Exact)
                    && subject.loosely_matches(path, loose_path, Case::Exact).unwrap_or(true)
            }
            Target::Named(glob) => subject.has_name(glob, Case::Exact),
        };
        target_matches
            && self.conditions.iter().all(|Condition { path, value, .. }| subject.fields.surely_has(path, value))
    }

    /// Whether the subject matches in any reading. For rules that stop something.
    pub fn matches_any_form(&self, subject: &Subject) -> bool {
        // HEAD runs GET's handler on most servers.
        let accepts_method = |method: &str| method == subject.method || (method == "GET" && subject.method == "HEAD");
        let may_hold = |Condition { path, value, .. }: &Condition| {
            subject.fields.may_have(path, value)
                || matches!(&path[..], [field] if self.aliases.may_be_equivalent(subject, field, value))
        };
        self.matches_target(subject, accepts_method) && self.conditions.iter().all(may_hold)
    }

    /// Whether it could match the subject with some method and some fields.
    pub fn concerns(&self, subject: &Subject) -> bool {
        self.matches_target(subject, |_| true)
    }

    fn matches_target(&self, subject: &Subject, accepts_method: impl Fn(&str) -> bool) -> bool {
        match &self.target {
            Target::Request { method, path, loose_path } => {
                (method.as_deref().is_none_or(&accepts_method)
                    && (path.matches(subject.path, Case::Any)
                        || subject.loosely_matches(path, loose_path, Case::Any).unwrap_or(false)))
                    || self.aliases.matches_subject(subject, accepts_method)
            }
            Target::Named(glob) => subject.has_name(glob, Case::Any),
        }
    }

    /// Every glob that is matched against a subject's path or name. The pattern matches only if one of them does.
    pub(super) fn list_globs(&self) -> impl Iterator<Item = &Glob> {
        let own = match &self.target {
            Target::Request { path, loose_path, .. } => [Some(path), loose_path.as_ref()],
            Target::Named(glob) => [Some(glob), None],
        };
        own.into_iter().flatten().chain(self.aliases.list_paths())
    }

    /// Whether the request's fields must be read before this pattern can be judged.
    pub fn has_conditions(&self) -> bool {
        !self.conditions.is_empty()
    }

    /// Whether it is written as an operation's name, and not as a method and path.
    pub fn is_named(&self) -> bool {
        matches!(self.target, Target::Named(_))
    }

    /// Whether it spells out its target's last part, and so isn't a blanket such as `POST /**` or `admin.*`.
    pub fn is_specific(&self) -> bool {
        let (Target::Request { path: glob, .. } | Target::Named(glob)) = &self.target;
        glob.is_specific()
    }

    /// The method, or `None` for any, and the normalized path. `None` for an operation's name.
    pub fn get_request_target(&self) -> Option<(Option<&str>, &str)> {
        let Target::Request { method, path, .. } = &self.target else { return None };
        Some((method.as_deref(), path.as_str()))
    }

    /// The first path segment of each condition's field.
    pub fn list_condition_roots(&self) -> impl Iterator<Item = &str> {
        self.conditions.iter().map(|condition| condition.path[0].as_str())
    }

    /// Why it can't match what it names, whatever the connector.
    pub fn find_condition_problem(&self) -> Option<String> {
        let is_placeholder = |segment: &str| segment.starts_with(':') || segment.starts_with("%3C");
        if self.get_request_target().is_some_and(|(_, path)| path.split('/').any(is_placeholder)) {
            return Some("write `*` for a path segment that varies, as in `POST /repos/*/issues`".into());
        }
        condition::find_condition_problem(&self.conditions)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > MAX_LENGTH {
            return Err(format!("a pattern is at most {MAX_LENGTH} bytes"));
        }
        let mut words = text.split_whitespace().peekable();
        let first = words.next().ok_or("a pattern can't be empty; write `POST /path` or an operation's name")?;
        let target = match words.next_if(|word| word.starts_with('/')) {
            Some(path) => parse_request_target(first, path)?,
            None => parse_named_target(first)?,
        };
        let conditions = words.map(Condition::parse).collect::<Result<_, _>>()?;
        Ok(Self {
            text: text.split_whitespace().collect::<Vec<_>>().join(" "),
            target,
            conditions,
            aliases: Aliases::default(),
        })
    }
}

fn parse_request_target(method: &str, path: &str) -> Result<Target, String> {
    if method != "*" && !method.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return Err("write one HTTP method before the path, or `*` for any".into());
    }
    let method = method.to_ascii_uppercase();
    // A typo such as `DELET` would make a deny rule that never applies.
    let typo = METHODS.iter().find(|known| known.len() > 1 && strsim::damerau_levenshtein(known, &method) == 1);
    if let Some(known) = typo.filter(|_| !METHODS.contains(&method.as_str())) {
        return Err(format!("that is not an HTTP method; did you mean `{known}`?"));
    }
    if path.contains(['?', '#']) {
        return Err("a pattern's path has no query; write conditions after it, as in `GET /search q=value`".into());
    }
    if path.contains(['{', '}']) {
        return Err("write `*` for a path segment that varies, as in `POST /repos/*/issues`".into());
    }
    let url: Url = format!("https://host{path}").parse().map_err(|invalid| format!("{invalid}"))?;
    let path = if url.prefix().is_empty() { "/" } else { url.prefix() };
    let loose_path = Some(url::loose_path(path)).filter(|loose| loose != path).map(|loose| Glob::path(&loose));
    let path = Glob::path(path);
    Ok(Target::Request { method: (method != "*").then_some(method), path, loose_path })
}

fn parse_named_target(name: &str) -> Result<Target, String> {
    if name.starts_with('/') {
        return Err("write a method before the path, as in `POST /path`, or `*` for any method".into());
    }
    if name != "*" && METHODS.contains(&name) {
        return Err(format!("write a path that starts with a slash after the method, as in `{name} /**`"));
    }
    if name.contains('=') && !name.contains(':') {
        return Err("a condition goes after a method and path, or after an operation's name".into());
    }
    Ok(Target::Named(Glob::path(name)))
}

impl Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

crate::serde_as_text!(Pattern);

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pattern::Fields;

    #[test]
    fn an_ambiguous_request_matches_a_deny_rule_and_no_allow_rule() {
        let (pattern, fields) = ("GET /items/*".parse::<Pattern>().unwrap(), Fields::default());
        for (method, path, expected) in [
            ("GET", "/items/7", (true, true)),
            ("GET", "/ITEMS/7", (false, true)),
            ("HEAD", "/items/7", (false, true)),
            ("GET", "/items/a%2Fb", (false, true)),
            ("GET", "/other/7", (false, false)),
        ] {
            let subject = Subject::new(method, path, None, &fields);
            assert_eq!((pattern.matches_all_forms(&subject), pattern.matches_any_form(&subject)), expected, "{path}");
        }
    }

    #[test]
    fn the_syntax_of_other_tools_is_a_problem() {
        for (text, remedy) in [
            ("POST /items a=1&b=2", "with a space"),
            ("POST /items name='x'", "remove the quotes"),
            ("POST /items params/name=x", "parent.child"),
            ("POST /items/:id", "write `*`"),
            ("POST /items/<id>", "write `*`"),
        ] {
            let problem = text.parse::<Pattern>().unwrap().find_condition_problem();
            assert!(problem.is_some_and(|problem| problem.contains(remedy)), "{text}");
        }
        let literal = "POST /items:search title=Q&A".parse::<Pattern>().unwrap();
        assert_eq!(literal.find_condition_problem(), None);
    }
}
