//! A service's other names for one thing. A rule that stops something has to stop it under those too.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Deserialize;

use super::Subject;
use super::glob::{Case, Glob};

/// What `of` names can be reached as `also`. Each is a method or `*`, and a path.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Alias {
    /// Its segments are plain or `*`, and the last may be `**`.
    pub of: String,
    /// `{2}` is the second segment of `of`, a closing `**` is its rest, and `*` is a name that muse can't resolve.
    pub also: String,
    /// Paths that have no second name, and are none.
    pub except: Option<String>,
}

/// A field that takes a name as well as an id in capitals.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IdField {
    /// The letters that its ids start with.
    initials: String,
    /// Another field that can say the same.
    also: Option<String>,
}

/// The further ways in which a pattern catches a request.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(super) struct Aliases {
    requests: Vec<Aliased>,
    id_fields: BTreeMap<String, IdField>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Aliased {
    method: String,
    path: Glob,
    except: Option<Glob>,
}

impl Aliases {
    /// `request` is a pattern's method and path, unless it names an operation.
    pub fn new<'a>(
        request: Option<(Option<&str>, &Glob)>,
        aliases: impl IntoIterator<Item = &'a Alias>,
        id_fields: &BTreeMap<String, IdField>,
    ) -> Self {
        let id_fields = id_fields.clone();
        let Some((method, path)) = request else { return Self { requests: Vec::new(), id_fields } };
        let method = method.unwrap_or("*").to_owned();
        let own = (method, path.as_str().to_owned(), None);
        let mut all = BTreeSet::from([own.clone()]);
        for alias in aliases {
            let further = all.iter().flat_map(|(method, path, except)| {
                let except = alias.except.as_deref().or(*except);
                alias.apply(method, path).into_iter().map(move |(method, path)| (method, path, except))
            });
            all.extend(further.collect::<Vec<_>>());
        }
        let all = all.into_iter().map(|(method, path, except)| (method, with_any_hyphens(&path), except));
        let aliased = |(method, path, except): (_, String, Option<&str>)| Aliased {
            method,
            path: Glob::path(&path),
            except: except.map(Glob::path),
        };
        Self { requests: all.filter(|other| *other != own).map(aliased).collect(), id_fields }
    }

    pub fn list_paths(&self) -> impl Iterator<Item = &Glob> {
        self.requests.iter().map(|request| &request.path)
    }

    /// `accepts_method` says whether the subject counts as a request with some method.
    pub fn matches_subject(&self, subject: &Subject, accepts_method: impl Fn(&str) -> bool) -> bool {
        let paths = || [Some(subject.path), subject.loose_path.as_deref()].into_iter().flatten();
        self.requests.iter().any(|Aliased { method, path, except }| {
            (method == "*" || accepts_method(method))
                && paths().any(|given| path.matches(given, Case::Any))
                && !except.as_ref().is_some_and(|except| paths().all(|given| except.matches(given, Case::Exact)))
        })
    }

    /// Whether a field's value may be another name for `expected`. Only two ids or two names can be told apart.
    pub fn may_be_equivalent(&self, subject: &Subject, field: &str, expected: &Glob) -> bool {
        let Some(IdField { initials, also }) = self.id_fields.get(field) else { return false };
        if also.as_ref().is_some_and(|other| subject.fields.may_contain(other)) {
            return true;
        }
        let Some(given) = subject.fields.get(field) else { return false };
        let is_id = |text: &str| {
            text.starts_with(|initial| initials.contains(initial))
                && text.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'*'))
        };
        let (expected, given) = (expected.as_str(), given.trim());
        match (is_id(expected), is_id(given)) {
            // A name can be written in capitals.
            (true, true) => !given.contains(|c: char| c.is_ascii_digit()),
            (false, false) => {
                Glob::value(expected.trim_start_matches('#')).matches(given.trim_start_matches('#'), Case::Any)
            }
            _ => true,
        }
    }
}

impl Alias {
    /// Whether both sides have a method and a path, and `also` refers only to segments that `of` has.
    pub fn is_valid(&self) -> bool {
        let (Some((_, of)), Some((_, also))) = (self.of.split_once(" /"), self.also.split_once(" /")) else {
            return false;
        };
        let segment_count = of.split('/').filter(|segment| *segment != "**").count();
        let is_known =
            |part: &str| part.trim_matches(['{', '}']).parse::<usize>().map_or(true, |index| index <= segment_count);
        let has_two_words = |text: &&String| text.matches(' ').count() == 1;
        also.split('/').all(is_known)
            && !of.contains("**/")
            && also.matches("**").count() <= 1
            && [&self.of, &self.also].iter().all(has_two_words)
    }

    /// The other methods and paths for what a rule's method and path cover.
    fn apply(&self, method: &str, path: &str) -> Vec<(String, String)> {
        let [(of_method, of_path), (also_method, also_path)] =
            [&self.of, &self.also].map(|text| text.split_once(' ').expect("an alias has a method and a path"));
        let is_excepted = self.except.as_ref().is_some_and(|except| Glob::path(except).matches(path, Case::Exact));
        if is_excepted || !(of_method == "*" || method == "*" || of_method == method) {
            return Vec::new();
        }
        let (of, mut rule): (Vec<_>, Vec<_>) = (of_path.split('/').collect(), path.split('/').collect());
        rule.dedup_by(|next, kept| *next == "**" && *kept == "**");
        let fill = |segments: Vec<&str>| {
            let filled = also_path.split('/').flat_map(|part| match part.trim_matches(['{', '}']).parse::<usize>() {
                Ok(index) => vec![segments[index]],
                Err(_) if part == "**" => segments[of.len() - 1..].to_vec(),
                Err(_) => vec![part],
            });
            (if also_method == "*" { method } else { also_method }.to_owned(), filled.collect::<Vec<_>>().join("/"))
        };
        overlaps(&of, &rule).into_iter().map(fill).collect()
    }
}

/// Each way in which a rule's segments can lie over those of `of`: one for each of them, and then the rest.
fn overlaps<'a>(of: &[&'a str], rule: &[&'a str]) -> Vec<Vec<&'a str>> {
    let after = |first: &'a str, of, rule| overlaps(of, rule).into_iter().map(move |rest| [vec![first], rest].concat());
    match (of, rule) {
        (["**"], _) => vec![rule.to_vec()],
        ([], [] | ["**"]) => vec![Vec::new()],
        ([first, of_rest @ ..], ["**", rest @ ..]) => after(first, of_rest, rule).chain(overlaps(of, rest)).collect(),
        (["*", of_rest @ ..], [own, rest @ ..]) => after(own, of_rest, rest).collect(),
        ([first, of_rest @ ..], [own, rest @ ..]) if Glob::value(own).matches(first, Case::Any) => {
            after(first, of_rest, rest).collect()
        }
        _ => Vec::new(),
    }
}

/// Notion and many others take a UUID with or without its hyphens.
fn with_any_hyphens(path: &str) -> String {
    let loosen = |segment: &str| {
        let digits = segment.replace('-', "");
        if digits.len() != 32 || !digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return segment.to_owned();
        }
        digits.chars().flat_map(|digit| ['*', digit]).chain(['*']).collect()
    };
    path.split('/').map(loosen).collect::<Vec<_>>().join("/")
}
