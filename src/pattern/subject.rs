//! What a pattern is matched against.

use std::borrow::Cow;

use super::Fields;
use super::glob::{Case, Glob};
use crate::url;

/// One operation of a request, as patterns see it.
pub struct Subject<'a> {
    pub(super) method: &'a str,
    pub(super) path: &'a str,
    pub(super) loose_path: Option<Cow<'a, str>>,
    pub(super) name: Option<&'a str>,
    alias: Option<&'a str>,
    pub(super) fields: &'a Fields,
}

impl<'a> Subject<'a> {
    /// `path` is normalized and relative to the connector's base URL.
    pub fn new(method: &'a str, path: &'a str, name: Option<&'a str>, fields: &'a Fields) -> Self {
        let path = if path.len() > 1 { path.trim_end_matches('/') } else { path };
        let loose_path = Some(url::loose_path(path)).filter(|loose| loose != path);
        Self { method, path, loose_path, name, alias: None, fields }
    }

    /// Gives the operation a second name, which every rule may use in place of the first.
    pub fn with_alias(self, alias: Option<&'a str>) -> Self {
        Self { alias, ..self }
    }

    pub(super) fn has_name(&self, glob: &Glob, case: Case) -> bool {
        self.name.iter().chain(&self.alias).any(|name| glob.matches(name, case))
    }

    /// Every text that a pattern's globs are matched against.
    pub(super) fn list_targets(&self) -> impl Iterator<Item = &str> {
        // Exhaustive, so that a new reading can't be left out of the rule index.
        let Self { path, loose_path, name, alias, method: _, fields: _ } = self;
        [Some(*path), loose_path.as_deref(), *name, *alias].into_iter().flatten()
    }

    /// `None` if the loose reading is no different on either side.
    pub(super) fn loosely_matches(&self, glob: &Glob, loose_glob: &Option<Glob>, case: Case) -> Option<bool> {
        let differs = loose_glob.is_some() || self.loose_path.is_some();
        differs
            .then(|| loose_glob.as_ref().unwrap_or(glob).matches(self.loose_path.as_deref().unwrap_or(self.path), case))
    }
}
