//! `env:NAME`: an environment variable.

use std::env::{self, VarError};

use super::{Description, Provider, Resolution, ResolveContext};
use crate::error::Error;
use crate::secret::Secret;

pub struct EnvProvider<'a> {
    pub variable: &'a str,
}

impl Provider for EnvProvider<'_> {
    fn describe_reference(&self) -> Description {
        Description { label: format!("env:{}", self.variable), has_side_effects: false }
    }

    fn resolve_secret(&self, _: &ResolveContext) -> Resolution<Secret> {
        let create_error = |problem| Error::usage(format!("the variable {} is {problem}", self.variable));
        match env::var(self.variable) {
            Ok(value) => Resolution::from_value(Secret::new(value)),
            Err(VarError::NotUnicode(_)) => Resolution::Invalid(create_error("not UTF-8 text")),
            Err(VarError::NotPresent) => {
                Resolution::Unavailable(create_error("not set").help(self.describe_empty_remedy()))
            }
        }
    }

    fn describe_empty_remedy(&self) -> String {
        format!("run `export {}=…`, then `muse apply`", self.variable)
    }
}

pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}
