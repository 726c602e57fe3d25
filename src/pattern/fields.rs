//! A request's query, form and JSON fields, as conditions see them.

use std::sync::Arc;

use super::glob::{Case, Glob};

/// The nesting depth below which values are [`FieldValue::Unknown`].
pub const MAX_FIELD_DEPTH: usize = 16;

/// Cloning shares the values.
#[derive(Debug, Clone, Default)]
pub struct Fields {
    sources: Vec<Source>,
    /// Part of the request wasn't understood, so any field may be in it.
    incomplete: bool,
}

/// One parse of the query or of the body.
#[derive(Debug, Clone)]
struct Source {
    members: Arc<[Member]>,
    /// A query or a form has no nesting, so a dot in its names is literal.
    is_flat: bool,
}

#[derive(Debug, Clone)]
pub enum FieldValue {
    Text(Arc<str>),
    Object(Arc<[Member]>),
    Array(Arc<[FieldValue]>),
    Unknown,
}

#[derive(Debug, Clone)]
pub struct Member {
    name: Arc<str>,
    /// Servers differ on which spellings are the same field.
    folded_name: Arc<str>,
    value: FieldValue,
}

#[derive(Clone, Copy, PartialEq)]
enum Lookup<'a> {
    Absent,
    Text(&'a str),
    /// Satisfies no `allow`, and meets every `deny` and `ask`.
    Ambiguous,
}

impl Fields {
    /// Adds the fields of a query or a form. A value of `None` is no plain text or number.
    pub fn add_place(&mut self, fields: impl IntoIterator<Item = (String, Option<String>)>) {
        let members = fields.into_iter().map(|(name, text)| Member::new(&name, text.into()));
        self.sources.push(Source { members: members.collect(), is_flat: true });
    }

    /// Adds the members of a JSON object, or a GraphQL field's arguments.
    pub fn add_object(&mut self, members: Vec<Member>) {
        self.sources.push(Source { members: members.into(), is_flat: false });
    }

    pub fn mark_incomplete(&mut self) {
        self.incomplete = true;
    }

    /// The top-level field's value, if it has exactly one.
    pub fn get(&self, name: &str) -> Option<&str> {
        match self.find_path(&[name.to_owned()]) {
            Lookup::Text(text) => Some(text),
            _ => None,
        }
    }

    /// The field's value, if nothing that wasn't understood could hold another.
    pub fn sure(&self, name: &str) -> Option<&str> {
        self.get(name).filter(|_| !self.incomplete)
    }

    /// Whether the field is there in any spelling and with any value, or might be.
    pub fn may_contain(&self, name: &str) -> bool {
        self.incomplete || self.find_path(&[name.to_owned()]) != Lookup::Absent
    }

    /// An upper bound on the heap bytes that the fields retain.
    pub fn estimate_size(&self) -> usize {
        self.sources.iter().flat_map(|source| source.members.iter()).map(Member::estimate_size).sum()
    }

    pub(super) fn surely_has(&self, path: &[String], expected: &Glob) -> bool {
        !self.incomplete && matches!(self.find_path(path), Lookup::Text(text) if expected.matches(text, Case::Exact))
    }

    pub(super) fn may_have(&self, path: &[String], expected: &Glob) -> bool {
        self.incomplete
            || match self.find_path(path) {
                Lookup::Absent => false,
                Lookup::Text(text) => expected.matches(text.trim(), Case::Any),
                Lookup::Ambiguous => true,
            }
    }

    fn find_path(&self, path: &[String]) -> Lookup<'_> {
        let (mut result, mut is_missing_from_parent) = (Lookup::Absent, false);
        for Source { members, is_flat } in &self.sources {
            let lookup = find_in_members(members, path, *is_flat);
            is_missing_from_parent |=
                lookup == Lookup::Absent && !is_flat && members.iter().any(|member| *member.name == path[0]);
            result = result.merge(lookup);
        }
        // With `?a.b=1` and the body `{"a":{}}`, a server that reads the body finds no `a.b`.
        if is_missing_from_parent && result != Lookup::Absent { Lookup::Ambiguous } else { result }
    }
}

/// A member's name may cover any number of the leading segments of `path`.
fn find_in_members<'a>(members: &'a [Member], path: &[String], is_flat: bool) -> Lookup<'a> {
    let full_name = path.join(".");
    let find_after = |segment_count: usize| {
        let (name, rest) = (path[..segment_count].join("."), &path[segment_count..]);
        let folded_name = fold(&name);
        let mut candidates = members
            .iter()
            .filter(|member| *member.folded_name == folded_name && (rest.is_empty() || *member.name != full_name));
        match (candidates.next(), candidates.next()) {
            (None, _) => Lookup::Absent,
            (Some(member), None) if *member.name == name && (is_flat || segment_count == 1) => {
                member.value.find_path(rest)
            }
            _ => Lookup::Ambiguous,
        }
    };
    (1..=path.len()).map(find_after).fold(Lookup::Absent, Lookup::merge)
}

impl FieldValue {
    fn find_path(&self, path: &[String]) -> Lookup<'_> {
        let Some((segment, rest)) = path.split_first() else {
            return if let Self::Text(text) = self { Lookup::Text(text) } else { Lookup::Ambiguous };
        };
        let index = segment.parse::<usize>().ok();
        let lookup = match (self, index) {
            (Self::Array(elements), Some(index)) => {
                return elements.get(index).map_or(Lookup::Absent, |element| element.find_path(rest));
            }
            (Self::Object(members), _) => find_in_members(members, path, false),
            // Many APIs accept an object as a string of JSON.
            (Self::Text(text), _) if !text.trim_start().starts_with(['{', '[']) => Lookup::Absent,
            _ => Lookup::Ambiguous,
        };
        // GraphQL and many frameworks coerce a single value to an array of one element.
        if lookup == Lookup::Absent && index == Some(0) { Lookup::Ambiguous } else { lookup }
    }

    fn estimate_size(&self) -> usize {
        size_of::<Member>()
            + match self {
                Self::Text(text) => text.len(),
                Self::Object(members) => members.iter().map(Member::estimate_size).sum(),
                Self::Array(elements) => elements.iter().map(Self::estimate_size).sum(),
                Self::Unknown => 0,
            }
    }
}

impl From<Option<String>> for FieldValue {
    fn from(text: Option<String>) -> Self {
        text.map_or(Self::Unknown, |text| Self::Text(text.into()))
    }
}

impl Member {
    pub fn new(name: &str, value: FieldValue) -> Self {
        Self { name: name.into(), folded_name: fold(name).into(), value }
    }

    pub fn erase_value(self) -> Self {
        Self { value: FieldValue::Unknown, ..self }
    }

    fn estimate_size(&self) -> usize {
        size_of::<Self>() + self.name.len() + self.folded_name.len() + self.value.estimate_size()
    }
}

impl Lookup<'_> {
    fn merge(self, other: Self) -> Self {
        match (self, other) {
            (Self::Absent, only) | (only, Self::Absent) => only,
            _ if self == other => self,
            _ => Self::Ambiguous,
        }
    }
}

/// `Channel`, ` channel`, `channel[]` and `chan_nel` may each reach a server as `channel`.
fn fold(name: &str) -> String {
    let base = name.split(['[', '\0']).next().unwrap_or_default();
    let lowercase = if base.is_ascii() { base.to_ascii_lowercase() } else { base.to_uppercase().to_lowercase() };
    lowercase.replace(['_', '-', '.', ' '], "")
}
