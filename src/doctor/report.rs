//! The results of `muse doctor`.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::error::{Error, Exit, Result};
use crate::sandbox::IsolationLevel;

pub struct Report {
    pub results: Vec<CheckResult>,
    /// The level that `muse exec` selects. `None` if no confining level works.
    pub default_level: Option<IsolationLevel>,
}

#[derive(Serialize)]
pub struct CheckResult {
    pub check: String,
    pub status: CheckStatus,
    pub detail: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum CheckStatus {
    Ok,
    /// An isolation level that this machine lacks. It is no failure while another one works.
    Unavailable,
    Failed,
}

impl Display for CheckStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Report {
    pub fn get_exit_code(&self) -> Result<Exit> {
        if self.default_level.is_none() {
            return Err(Error::failed("nothing can confine a command on this machine").help(
                "allow user namespaces or use Linux 6.2 or later; until then `muse exec` needs `--isolation none`",
            ));
        }
        let has_failure = self.results.iter().any(|result| result.status == CheckStatus::Failed);
        Ok(if has_failure { Exit::FAILED } else { Exit::DONE })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unavailable_level_fails_only_if_no_other_works() {
        let get_exit_code = |status, default_level| {
            let results = vec![CheckResult { check: String::new(), status, detail: String::new() }];
            Report { results, default_level }.get_exit_code().ok()
        };
        assert_eq!(get_exit_code(CheckStatus::Unavailable, Some(IsolationLevel::Landlock)), Some(Exit::DONE));
        assert_eq!(get_exit_code(CheckStatus::Failed, Some(IsolationLevel::Landlock)), Some(Exit::FAILED));
        assert_eq!(get_exit_code(CheckStatus::Unavailable, None), None);
        assert_eq!(CheckStatus::Unavailable.to_string(), "unavailable");
    }
}
