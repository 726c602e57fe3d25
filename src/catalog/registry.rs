//! The kinds that a command can use.

use std::sync::{Arc, OnceLock};

use super::Kind;
use crate::error::{Error, Result};
use crate::text::closest;

/// The name and the TOML text of each kind, in alphabetical order, as `build.rs` lists them.
const BUILT_IN_KINDS: &[(&str, &str)] = &include!(concat!(env!("OUT_DIR"), "/kinds.rs"));

/// Parses each kind on first use. Clones share the results, so a command creates one catalog and passes it on.
#[derive(Clone)]
pub struct Catalog {
    kinds: Arc<[LazyKind]>,
}

struct LazyKind {
    name: &'static str,
    text: &'static str,
    parsed: OnceLock<Arc<Kind>>,
}

impl Catalog {
    pub fn load_built_in() -> Self {
        Self {
            kinds: BUILT_IN_KINDS
                .iter()
                .map(|&(name, text)| LazyKind { name, text, parsed: OnceLock::new() })
                .collect(),
        }
    }

    pub fn get_kind(&self, name: &str) -> Option<Arc<Kind>> {
        let kind = self.kinds.iter().find(|kind| kind.name == name)?;
        Some(kind.parsed.get_or_init(|| Arc::new(kind.parse_text())).clone())
    }

    /// The file of a built-in kind.
    pub fn get_kind_text(&self, name: &str) -> Result<&'static str> {
        self.kinds.iter().find(|kind| kind.name == name).map(|kind| kind.text).ok_or_else(|| {
            Error::usage(format!("there is no kind named {name}")).help(match closest(name, self.list_kind_names()) {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => "`muse connectors list` shows the kinds".into(),
            })
        })
    }

    /// Every built-in value that a connector's `kind` may have.
    pub fn list_kind_names(&self) -> impl Iterator<Item = &str> {
        self.kinds.iter().map(|kind| kind.name)
    }
}

impl LazyKind {
    fn parse_text(&self) -> Kind {
        let Self { name, text, .. } = *self;
        let mut kind: Kind =
            toml::from_str(text).unwrap_or_else(|cause| panic!("the built-in kind {name} is invalid: {cause}"));
        if let ("", Some(variable)) = (&*kind.starter, kind.env.first()) {
            kind.starter = format!("[connectors.{name}]\ncredential = \"env:{variable}\"\n");
        }
        Kind { name: name.to_owned(), ..kind }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_requested_kind_is_parsed_and_clones_share_it() {
        let catalog = Catalog::load_built_in();
        let clone = catalog.clone();
        assert!(Arc::ptr_eq(&catalog.get_kind("slack").unwrap(), &clone.get_kind("slack").unwrap()));
        assert!(catalog.get_kind("slak").is_none());
        let parsed_kinds = catalog.kinds.iter().filter(|kind| kind.parsed.get().is_some());
        assert_eq!(parsed_kinds.map(|kind| kind.name).collect::<Vec<_>>(), ["slack"]);
    }
}
