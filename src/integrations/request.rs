//! Which integrations a poll runs, and why it skips others.

use super::health;
use crate::config::{Config, Integration};
use crate::error::Result;
use crate::store::inbound::IntegrationStore;

/// The default is whatever is due.
#[derive(Debug, Clone, Default)]
pub struct PollRequest {
    /// Only these integrations.
    pub names: Vec<String>,
    /// Due or not.
    pub force: bool,
    /// Due or not, and without making observations.
    pub baseline: bool,
}

/// Why an integration that was requested by name didn't run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SkipReason {
    Webhook,
    Disabled,
    /// Another poll holds its lock.
    Locked,
    NotDue,
}

impl PollRequest {
    pub(super) fn selects_integration(
        &self,
        store: &dyn IntegrationStore,
        name: &str,
        integration: &Integration,
    ) -> Result<bool> {
        Ok((self.names.is_empty() || self.names.iter().any(|requested| requested == name))
            && is_pollable(integration)
            && (self.ignores_schedule() || health::is_due(store, name, integration)?))
    }

    /// Whether it asks only for what is due, as cron does.
    pub fn is_default(&self) -> bool {
        self.names.is_empty() && !self.ignores_schedule()
    }

    /// Returns each integration in `names` for which `has_run` is false.
    pub fn list_skipped<'a>(&self, config: &'a Config, has_run: impl Fn(&str) -> bool) -> Vec<(&'a str, SkipReason)> {
        let skipped = config.integrations.iter().filter(|(name, _)| self.names.contains(name) && !has_run(name));
        let get_reason = |integration: &Integration| match integration.get_polling() {
            None => SkipReason::Webhook,
            Some(polling) if !polling.enabled => SkipReason::Disabled,
            Some(_) if self.ignores_schedule() => SkipReason::Locked,
            Some(_) => SkipReason::NotDue,
        };
        skipped.map(|(name, integration)| (name.as_str(), get_reason(integration))).collect()
    }

    fn ignores_schedule(&self) -> bool {
        self.force || self.baseline
    }
}

pub fn is_pollable(integration: &Integration) -> bool {
    integration.get_polling().is_some_and(|polling| polling.enabled)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn skipped_integrations_have_a_reason() {
        let config: Config = toml::from_str(
            r#"[integrations]
            hook = { kind = "webhook" }
            notes = { kind = "folder", path = "notes" }
            off = { kind = "folder", path = "off", enabled = false }
            unrequested = { kind = "folder", path = "other" }"#,
        )
        .unwrap();
        let mut request =
            PollRequest { names: vec!["hook".into(), "notes".into(), "off".into()], ..Default::default() };
        let expected = [("hook", SkipReason::Webhook), ("notes", SkipReason::NotDue), ("off", SkipReason::Disabled)];
        assert_eq!(request.list_skipped(&config, |_| false), expected);
        request.force = true;
        assert_eq!(request.list_skipped(&config, |name| name != "notes"), [("notes", SkipReason::Locked)]);
    }
}
