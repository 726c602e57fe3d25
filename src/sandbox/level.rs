//! The isolation levels. Each has one back end in `backend/`.

use std::fmt::{self, Display};

use clap::ValueEnum;

/// How the agent is confined.
#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum IsolationLevel {
    /// Its own files, processes and network; clients that ignore proxy variables work
    Namespaces,
    /// Landlock and seccomp, for machines that forbid namespaces; clients must use the proxy variables
    Landlock,
    /// Not confined: surrogates and proxy variables only
    None,
}

impl IsolationLevel {
    /// The levels that confine, in order of preference, which is the order of the variants.
    pub fn list_confining() -> impl Iterator<Item = Self> {
        Self::value_variants().iter().copied().filter(|level| level.is_confining())
    }

    pub fn is_confining(self) -> bool {
        self != Self::None
    }
}

impl Display for IsolationLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no variant is skipped").get_name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn namespaces_are_preferred_and_none_is_never_a_fallback() {
        let names: Vec<_> = IsolationLevel::list_confining().map(|level| level.to_string()).collect();
        assert_eq!(names, ["namespaces", "landlock"]);
    }
}
