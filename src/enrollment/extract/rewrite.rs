//! Computes what a file is without its stored credentials.

use std::collections::BTreeMap;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use memchr::memmem;

use super::dotenv::{self, Assignment};
use crate::connector::{ClientSetup, Connector};
use crate::error::{Error, Result};
use crate::sandbox::SecretDetector;
use crate::sandbox::secret_scan::{encode_variants, replace_bytes};
use crate::secret::{Scrubber, Secret};
use crate::vault::AppliedState;

/// Files whose readers expand `${VARIABLE}`.
const EXPANDING_FILES: [&str; 7] =
    [".npmrc", ".yarnrc.yml", ".mcp.json", "compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];

#[derive(Default)]
pub struct Rewrite {
    /// `None` if the file is to be deleted.
    pub contents: Option<Vec<u8>>,
    /// The vault service whose surrogate each environment variable is to get.
    pub variables: BTreeMap<String, String>,
    /// One line for each change.
    pub descriptions: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Syntax {
    Dotenv,
    Expanding,
    Other,
}

struct StoredSecret<'a> {
    secret: &'a Secret,
    service: &'a str,
    /// `None` if the agent gets no surrogate for it.
    connector: Option<&'a Connector>,
}

struct Rewriter<'a> {
    applied: &'a AppliedState,
    connectors: &'a [Connector],
    /// The longest first, since one may contain another.
    secrets: Vec<StoredSecret<'a>>,
    syntax: Syntax,
    line_number: usize,
    rewrite: Rewrite,
}

impl Rewrite {
    /// `None` if `original` contains no stored secret. `file_names` are those of the argument and of its target.
    pub fn plan(original: &[u8], file_names: &[String], applied: &AppliedState) -> Result<Option<Self>> {
        let leaks = SecretDetector {
            scrubber: &Scrubber::new(applied.list_secrets()),
            secrets: applied.list_secrets().collect(),
        };
        if !leaks.bytes_contain_secret(original) {
            return Ok(None);
        }
        let mut connectors = applied.resolve_connectors()?;
        connectors.retain(|connector| !connector.private);
        let mut rewriter = Rewriter {
            applied,
            connectors: &connectors,
            secrets: list_secrets(applied, &connectors),
            syntax: detect_syntax(file_names),
            line_number: 1,
            rewrite: Self::default(),
        };
        let (encoding, bom_length) = Encoding::for_bom(original).unwrap_or((UTF_8, 0));
        let (bom, body) = original.split_at(bom_length);
        let text = if encoding == UTF_8 { body.to_vec() } else { decode_utf16(body, encoding)? };
        if let Some(stored) = rewriter.secrets.iter().find(|stored| stored.get_bytes() == text.trim_ascii()) {
            let description = format!("delete the file, which contains only the credential of {}", stored.service);
            return Ok(Some(Self { descriptions: vec![description], ..Self::default() }));
        }
        let mut output = Vec::new();
        for line in dotenv::split_lines(&text, rewriter.syntax == Syntax::Dotenv) {
            let rewritten = rewriter.rewrite_line(line)?;
            if leaks.bytes_contain_secret(&rewritten) {
                return Err(describe_encoded_secret(&format!("line {}", rewriter.line_number)));
            }
            output.extend(rewritten);
            rewriter.line_number += memchr::memchr_iter(b'\n', line).count().max(1);
        }
        if encoding != UTF_8 {
            let [_, little_endian, big_endian] = encode_variants(&String::from_utf8_lossy(&output));
            output = if encoding == UTF_16LE { little_endian } else { big_endian };
        }
        let contents = [bom, &output].concat();
        if leaks.bytes_contain_secret(&contents) {
            return Err(describe_encoded_secret("it"));
        }
        Ok(Some(Self { contents: Some(contents), ..rewriter.rewrite }))
    }
}

impl Rewriter<'_> {
    fn rewrite_line(&mut self, line: &[u8]) -> Result<Vec<u8>> {
        let assignment = dotenv::parse_assignment(line).filter(|_| self.syntax == Syntax::Dotenv);
        let Some(assignment) = assignment else {
            let is_comment = line.trim_ascii_start().starts_with(b"#");
            let expands = self.syntax == Syntax::Expanding || (self.syntax == Syntax::Dotenv && is_comment);
            return self.insert_references(line, expands);
        };
        let (value, suffix) = (&line[assignment.value.clone()], assignment.suffix);
        let has_comment = suffix.starts_with(b"#");
        if (has_comment || suffix.trim_ascii().is_empty()) && self.remove_assignment(assignment.name, value)? {
            // An empty assignment would override the surrogate when a shell sources the file.
            return self.insert_references(if has_comment { suffix } else { b"" }, true);
        }
        self.rewrite_value(line, &assignment)
    }

    /// Whether `value` is exactly a stored secret.
    fn remove_assignment(&mut self, name: &str, value: &[u8]) -> Result<bool> {
        let candidates = self.secrets.iter().filter(|stored| stored.get_bytes() == value);
        let owner = self.find_variable_owner(name);
        // Connectors can share a secret.
        let Some(stored) = candidates.min_by_key(|stored| (Some(stored.service) != owner, stored.connector.is_none()))
        else {
            return Ok(false);
        };
        let (service, line_number) = (stored.service, self.line_number);
        if let Some(owner) = owner.filter(|owner| *owner != service && stored.connector.is_some()) {
            return Err(Error::usage(format!(
                "line {line_number} sets {name} to the credential of {service}, but the agent gets {name} from {owner}"
            ))
            .help("rename the variable in the file and run this again, or delete the line"));
        }
        let outcome = match stored.connector {
            Some(_) => {
                self.rewrite.variables.insert(name.into(), service.into());
                format!("the agent gets the surrogate of {service} in {name}")
            }
            None => format!("the agent gets no surrogate for {service}"),
        };
        self.rewrite.descriptions.push(format!("line {line_number}: remove {name}; {outcome}"));
        Ok(true)
    }

    fn rewrite_value(&mut self, line: &[u8], assignment: &Assignment) -> Result<Vec<u8>> {
        let value = &line[assignment.value.clone()];
        let mut line = line.to_vec();
        let mut expands = true;
        if assignment.quote.is_some_and(|quote| quote != b'"') && self.secrets.iter().any(|it| it.occurs_in(value)) {
            // Only double quotes expand references, and they give these characters a meaning.
            expands = !value.iter().any(|byte| b"\"$`\\".contains(byte));
            (line[assignment.value.start - 1], line[assignment.value.end]) = (b'"', b'"');
        }
        self.insert_references(&line, expands)
    }

    /// Replaces each secret in `line` with `${VARIABLE}`, or fails if the file's reader wouldn't expand that.
    fn insert_references(&mut self, line: &[u8], expands: bool) -> Result<Vec<u8>> {
        let mut line = line.to_vec();
        for stored in &self.secrets {
            if !stored.occurs_in(&line) {
                continue;
            }
            let (service, line_number) = (stored.service, self.line_number);
            let variable = self.find_variable(stored);
            let Some(variable) = variable.as_ref().filter(|_| expands) else {
                return Err(describe_manual_edit(line_number, service, variable.as_deref()));
            };
            line = replace_bytes(&line, stored.get_bytes(), format!("${{{variable}}}").as_bytes());
            let condition =
                if self.syntax == Syntax::Dotenv { "; the file's loader must expand variables" } else { "" };
            let description = format!("line {line_number}: replace the credential of {service} with ${{{variable}}}");
            self.rewrite.descriptions.push(description + condition);
        }
        Ok(line)
    }

    /// An environment variable in which the agent gets the surrogate for `stored`.
    fn find_variable(&self, stored: &StoredSecret) -> Option<String> {
        let extracted = self.rewrite.variables.iter().chain(&self.applied.extracted_variables);
        let extracted = extracted.filter(|(_, service)| *service == stored.service).map(|(name, _)| name.clone());
        // The variables depend on the token's prefix, which its surrogate shares.
        let standard = ClientSetup::new([(stored.connector?, stored.secret.expose())]).env.into_iter();
        extracted.chain(standard.filter(|(_, value)| value == stored.secret.expose()).map(|(name, _)| name)).next()
    }

    /// The service or the table that already provides the environment variable `name`.
    fn find_variable_owner(&self, name: &str) -> Option<&str> {
        let connector = self.connectors.iter().find(|connector| connector.env.iter().any(|variable| variable == name));
        let extracted = self.rewrite.variables.get(name).or(self.applied.extracted_variables.get(name));
        let service = connector.map(|connector| &connector.service).or(extracted).map(String::as_str);
        service.or(self.applied.config.exec.env.contains_key(name).then_some("`[exec.env]`"))
    }
}

impl StoredSecret<'_> {
    fn get_bytes(&self) -> &[u8] {
        self.secret.expose().as_bytes()
    }

    fn occurs_in(&self, text: &[u8]) -> bool {
        memmem::find(text, self.get_bytes()).is_some()
    }
}

fn list_secrets<'a>(applied: &'a AppliedState, connectors: &'a [Connector]) -> Vec<StoredSecret<'a>> {
    let mut secrets = Vec::new();
    for (service, credential) in &applied.credentials {
        let connector = connectors.iter().find(|connector| connector.service == *service);
        secrets.extend(credential.list_secrets().map(|secret| StoredSecret { secret, service, connector }));
    }
    secrets.sort_by_key(|stored| (std::cmp::Reverse(stored.get_bytes().len()), stored.connector.is_none()));
    secrets
}

fn detect_syntax(file_names: &[String]) -> Syntax {
    let is_dotenv = |name: &String| {
        name.starts_with(".env")
            || name.ends_with(".env")
            || name.ends_with(".vars")
            || name == "env"
            || name == ".flaskenv"
    };
    if file_names.iter().any(is_dotenv) {
        Syntax::Dotenv
    } else if file_names.iter().any(|name| EXPANDING_FILES.contains(&name.as_str())) {
        Syntax::Expanding
    } else {
        Syntax::Other
    }
}

fn decode_utf16(bytes: &[u8], encoding: &'static Encoding) -> Result<Vec<u8>> {
    let text = encoding.decode_without_bom_handling_and_without_replacement(bytes);
    let malformed = || Error::usage("it is not valid UTF-16").help("save it as UTF-8 and run this again");
    Ok(text.ok_or_else(malformed)?.into_owned().into_bytes())
}

fn describe_manual_edit(line_number: usize, service: &str, variable: Option<&str>) -> Error {
    let alternative = match variable {
        Some(variable) => format!("have the program read the environment variable {variable}, which `muse exec` sets"),
        None => "keep in mind that the agent has no environment variable for it".into(),
    };
    Error::usage(format!(
        "line {line_number} contains the credential of {service} where no variable can replace it; nothing was changed"
    ))
    .help(format!(
        "delete the credential from line {line_number}, and {alternative}\n\
         or move the file out of the project; either way the credential stays in the vault"
    ))
}

fn describe_encoded_secret(location: &str) -> Error {
    Error::usage(format!("{location} contains a stored credential in an encoded form; nothing was changed")).help(
        "delete that value, or move the file out of the project; if the file is UTF-16 without a byte order mark, \
         save it as UTF-8 and run this again",
    )
}
