//! `user:NAME`: an account of the user config. Its credential stays in the user's vault.

use super::{Description, Provider, Resolution, ResolveContext};
use crate::error::Error;
use crate::secret::Secret;

pub struct UserProvider<'a> {
    pub account: &'a str,
}

impl Provider for UserProvider<'_> {
    fn describe_reference(&self) -> Description {
        Description { label: format!("user:{}", self.account), has_side_effects: false }
    }

    /// A copy would miss each refresh, so there is never a value. A project's connector shares the account instead.
    fn resolve_secret(&self, _: &ResolveContext) -> Resolution<Secret> {
        Resolution::Invalid(
            Error::usage(format!("only a project's connector can use user:{}", self.account))
                .help("give an integration a `connector` that names the account; in the user config, name a source"),
        )
    }
}
