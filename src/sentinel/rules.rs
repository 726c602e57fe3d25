//! A connector's rules: deny beats ask beats allow beats the default for the class.

use std::borrow::Cow;

use super::denial::{Code, Denial};
use super::layers::{find_layer_denial, find_layer_question};
use crate::config::Verdict;
use crate::connector::Connector;
use crate::pattern::{Pattern, RuleSet};
use crate::protocol::{Class, Operation};

/// How many of a request's operations its label names.
const NAMED_OPERATIONS: usize = 8;
const ONLY_FREE_READS: &str = "an integration may only send reads that need no approval";

/// The strictest verdict among a request's operations.
pub struct Evaluation {
    pub verdict: Verdict,
    pub reason: Cow<'static, str>,
    /// A write, if any operation is.
    pub class: Class,
    pub operation: String,
    /// The operations that need a grant or an approval.
    pub asked: Vec<Operation>,
    /// The `allow` pattern that would change the verdict, if one would.
    pub missing_allow: Option<String>,
}

impl Evaluation {
    /// The denial that a verdict other than `allow` amounts to, before anybody has been asked.
    pub(super) fn to_denial(&self, connector_name: &str) -> Denial {
        let code = if self.verdict == Verdict::Ask { Code::ApprovalNeeded } else { Code::Denied };
        let denial = Denial::new(code, self.reason.clone());
        match &self.missing_allow {
            Some(rule) => denial.suggest_rule(&format!("connectors.{connector_name}"), "allow", rule),
            None => denial,
        }
    }
}

/// `low_trust` names the text after which allowed writes ask again.
pub fn evaluate_rules(connector: &Connector, operations: Vec<Operation>, low_trust: Option<&str>) -> Evaluation {
    let only_reads = operations.iter().all(|operation| operation.class == Class::Read);
    let class = if only_reads { Class::Read } else { Class::Write };
    let (reason, operation) = ("the request names no operation".into(), format_label(&operations));
    let mut evaluation =
        Evaluation { verdict: Verdict::Deny, reason, class, operation, asked: Vec::new(), missing_allow: None };
    for (index, operation) in operations.into_iter().enumerate() {
        let ruling = match (match_rules(connector, &operation), low_trust) {
            (Ruling::Allowed(_) | Ruling::Default(Verdict::Allow), Some(text)) if operation.class == Class::Write => {
                Ruling::AfterLowTrust(text)
            }
            (ruling, _) => ruling,
        };
        let is_plain_read = operation.class == Class::Read && ruling.get_verdict() != Verdict::Ask;
        let ruling = if connector.private && !is_plain_read { Ruling::Forbidden(ONLY_FREE_READS) } else { ruling };
        let verdict = ruling.get_verdict();
        if index == 0 || verdict > evaluation.verdict {
            evaluation.verdict = verdict;
            evaluation.reason = ruling.format_reason(operation.class);
            let lacks_allow = verdict != Verdict::Allow && matches!(ruling, Ruling::Default(_) | Ruling::Mints);
            evaluation.missing_allow = lacks_allow.then(|| operation.label().into_owned());
        }
        if verdict == Verdict::Ask {
            evaluation.asked.push(operation);
        }
    }
    evaluation
}

enum Ruling<'a> {
    Forbidden(&'static str),
    /// By the organisation policy or the user config, with the reason.
    Layer(Verdict, String),
    Denied(&'a Pattern),
    NotUnderstood,
    Mints,
    MayMint,
    Asked(&'a Pattern),
    AfterLowTrust(&'a str),
    Allowed(&'a Pattern),
    Default(Verdict),
}

fn match_rules<'a>(connector: &'a Connector, operation: &Operation) -> Ruling<'a> {
    if let Some(reason) = operation.forbidden {
        return Ruling::Forbidden(reason);
    }
    if let Some(reason) = find_layer_denial(connector, operation) {
        return Ruling::Layer(Verdict::Deny, reason);
    }
    let subject = operation.subject();
    let caught =
        |rules: &'a RuleSet| rules.list_candidates(&subject).find(|pattern| pattern.matches_any_form(&subject));
    if let Some(pattern) = caught(&connector.policy.deny) {
        return Ruling::Denied(pattern);
    }
    if operation.opaque && !connector.policy.deny.is_empty() {
        return Ruling::NotUnderstood;
    }
    let names_it =
        |pattern: &&Pattern| pattern.matches_all_forms(&subject) && (!operation.mints || pattern.is_specific());
    let allowed = connector.policy.allow.list_candidates(&subject).find(names_it);
    if operation.mints && allowed.is_none() {
        return if operation.opaque { Ruling::MayMint } else { Ruling::Mints };
    }
    let default = if operation.class == Class::Read { connector.policy.read } else { connector.policy.write };
    // A layer only narrows, so its question never replaces a denial.
    if let Some(reason) =
        find_layer_question(connector, operation).filter(|_| allowed.is_some() || default != Verdict::Deny)
    {
        return Ruling::Layer(Verdict::Ask, reason);
    }
    // Unlike a layer's, the project's own `ask` rules take precedence over a default of `deny`.
    if let Some(pattern) = caught(&connector.policy.ask).filter(|pattern| connector.policy.is_own_ask_rule(pattern)) {
        return Ruling::Asked(pattern);
    }
    // What wasn't understood may be what an `ask` rule is about.
    let would_pass = allowed.is_some() || connector.policy.write == Verdict::Allow;
    if let Some(pattern) = connector.policy.ask.first().filter(|_| operation.opaque && would_pass) {
        return Ruling::Asked(pattern);
    }
    match (allowed, operation.class) {
        (Some(pattern), _) => Ruling::Allowed(pattern),
        (None, Class::Read) => Ruling::Default(connector.policy.read),
        (None, Class::Write) => Ruling::Default(connector.policy.write),
    }
}

impl Ruling<'_> {
    fn get_verdict(&self) -> Verdict {
        match self {
            Self::Forbidden(_) | Self::Denied(_) | Self::NotUnderstood | Self::Mints | Self::MayMint => Verdict::Deny,
            Self::Asked(_) | Self::AfterLowTrust(_) => Verdict::Ask,
            Self::Allowed(_) => Verdict::Allow,
            Self::Default(verdict) | Self::Layer(verdict, _) => *verdict,
        }
    }

    fn format_reason(&self, class: Class) -> Cow<'static, str> {
        match (self, class) {
            (Self::Forbidden(reason), _) => (*reason).into(),
            (Self::Layer(_, reason), _) => reason.clone().into(),
            (Self::Denied(pattern), _) => format!("deny rule `{pattern}`").into(),
            (Self::Asked(pattern), _) => format!("ask rule `{pattern}`").into(),
            (Self::Allowed(pattern), _) => format!("allow rule `{pattern}`").into(),
            (Self::NotUnderstood, _) => "it could not be understood, so the deny rules can't be checked".into(),
            (Self::Mints, _) => "it mints or reveals a credential, and no allow rule names it".into(),
            (Self::MayMint, _) => {
                "it could not be understood (it is malformed, encoded or over 4 MiB), and may mint a credential".into()
            }
            (Self::AfterLowTrust(text), _) => format!("this session was handed low-trust {text}").into(),
            (Self::Default(_), Class::Read) => "the default for reads".into(),
            (Self::Default(_), Class::Write) => "the default for writes".into(),
        }
    }
}

fn format_label(operations: &[Operation]) -> String {
    let mut labels: Vec<_> = operations.iter().take(NAMED_OPERATIONS).map(Operation::label).collect();
    labels.dedup();
    if operations.len() > NAMED_OPERATIONS {
        labels.push(format!("and {} more", operations.len() - NAMED_OPERATIONS).into());
    }
    if labels.len() == 1 { labels.swap_remove(0).into_owned() } else { labels.join(", ") }
}
