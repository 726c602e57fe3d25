//! The syntax of references, and the provider that each selects.

use std::borrow::Cow;
use std::fmt::{self, Display};
use std::path::PathBuf;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};

use super::Provider;
use super::command::{CommandLine, CommandProvider};
use super::enc::EncProvider;
use super::env::{EnvProvider, is_variable_name};
use super::file::FileProvider;
use super::user::UserProvider;

/// Where a secret is: never the secret itself.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reference {
    Env(String),
    File(PathBuf),
    /// The base64 of an age ciphertext.
    Enc(String),
    Command(CommandLine),
    /// A 1Password secret reference, with its `op://`.
    OnePassword(String),
    /// The name of a connector in the user config.
    User(String),
}

impl Reference {
    pub fn get_provider(&self) -> Box<dyn Provider + '_> {
        match self {
            Self::Env(variable) => Box::new(EnvProvider { variable }),
            Self::File(path) => Box::new(FileProvider { path }),
            Self::Enc(value) => Box::new(EncProvider { value }),
            Self::Command(_) | Self::OnePassword(_) => Box::new(CommandProvider { label: self.to_string() }),
            Self::User(account) => Box::new(UserProvider { account }),
        }
    }

    /// The program that prints the secret, and its arguments.
    pub fn list_command_words(&self) -> Option<Vec<String>> {
        match self {
            Self::Command(line) => Some(line.get_words().to_vec()),
            Self::OnePassword(url) => Some(["op", "read", "-n", url].map(String::from).into()),
            _ => None,
        }
    }

    pub fn get_account_name(&self) -> Option<&str> {
        if let Self::User(name) = self { Some(name) } else { None }
    }

    /// The reference as plans and messages show it, with a ciphertext abbreviated.
    pub fn get_label(&self) -> String {
        self.get_provider().describe_reference().label
    }

    pub fn has_side_effects(&self) -> bool {
        self.get_provider().describe_reference().has_side_effects
    }

    /// The environment variable that holds the plaintext, which the sandbox must remove.
    pub fn get_variable(&self) -> Option<&str> {
        if let Self::Env(variable) = self { Some(variable) } else { None }
    }

    /// The file that holds the plaintext, which the sandbox must hide.
    pub fn get_path(&self) -> Option<&PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }

    pub fn get_path_mut(&mut self) -> Option<&mut PathBuf> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

impl FromStr for Reference {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once(':').filter(|(_, rest)| !rest.is_empty()) {
            Some(("env", name)) if is_variable_name(name) => Ok(Self::Env(name.into())),
            Some(("env", _)) => Err("after `env:` comes the name of a variable, without `$`, as in `env:API_TOKEN`"),
            Some(("file", path)) => Ok(Self::File(path.into())),
            Some(("enc", value)) => Ok(Self::Enc(value.into())),
            Some(("cmd", line)) => line.parse().map(Self::Command),
            Some(("op", location)) if is_one_password_location(location) => Ok(Self::OnePassword(text.into())),
            Some(("op", _)) => Err("a 1Password reference is `op://VAULT/ITEM/FIELD`"),
            Some(("user", name)) if name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)) => {
                Ok(Self::User(name.into()))
            }
            Some(("user", _)) => Err("after `user:` comes the name of a connector in the user config"),
            _ => Err("a credential is a reference: `env:NAME`, `file:PATH`, `cmd:COMMAND`, `op://VAULT/ITEM/FIELD`, \
                `user:NAME`, or `enc:…` from `muse secret encrypt`"),
        }
    }
}

/// `//VAULT/ITEM/FIELD`, with an optional section before the field.
fn is_one_password_location(location: &str) -> bool {
    let segments: Vec<_> = location.strip_prefix("//").unwrap_or_default().split('/').collect();
    matches!(segments.len(), 3 | 4) && !segments.contains(&"") && !location.contains(char::is_control)
}

impl Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Env(name) => write!(f, "env:{name}"),
            Self::File(path) => write!(f, "file:{}", path.display()),
            Self::Enc(value) => write!(f, "enc:{value}"),
            Self::Command(line) => write!(f, "cmd:{line}"),
            Self::OnePassword(url) => f.write_str(url),
            Self::User(name) => write!(f, "user:{name}"),
        }
    }
}

crate::serde_as_text!(Reference);

impl JsonSchema for Reference {
    fn schema_name() -> Cow<'static, str> {
        "reference".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let pattern =
            "^(env:[A-Za-z_][A-Za-z0-9_]*|file:.+|enc:.+|cmd:[\\s\\S]+|op://[^/]+(/[^/]+){2,3}|user:[A-Za-z0-9_.-]+)$";
        json_schema!({ "type": "string", "format": "reference", "pattern": pattern })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_round_trips_and_its_label_omits_the_ciphertext() {
        for (text, label) in [("env:A_1", "env:A_1"), ("file:a/b", "file:a/b"), ("enc:abc", "enc:…ba7816bf")] {
            let reference: Reference = text.parse().unwrap();
            assert_eq!((reference.to_string(), reference.get_label()), (text.to_owned(), label.to_owned()));
            assert!(!reference.has_side_effects());
        }
    }

    #[test]
    fn a_command_reference_round_trips_and_has_side_effects() {
        for (text, words) in [("cmd:pass show 'a b'", "pass,show,a b"), ("op://a b/c/d", "op,read,-n,op://a b/c/d")] {
            let reference: Reference = text.parse().unwrap();
            assert_eq!((reference.to_string(), reference.has_side_effects()), (text.to_owned(), true));
            assert_eq!(reference.list_command_words().unwrap().join(","), words);
        }
        for text in ["cmd:", "op://a/b", "op:a/b/c", "op://a//c", "user:a:b"] {
            assert!(text.parse::<Reference>().is_err(), "{text}");
        }
    }
}
