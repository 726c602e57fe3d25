//! The environment variables and the config file through which AWS's SDKs find their surrogates.

use std::fmt::Write;

use super::Connector;
use super::aws::DEFAULT_REGION;

/// Inherited from the user's shell, these would select a profile or a key that the sandbox doesn't have.
pub(super) const INHERITED_VARIABLES: [&str; 6] = [
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_ACCESS_KEY_ID",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
];

pub(super) struct AwsProfiles {
    pub env: Vec<(String, String)>,
    /// For `AWS_CONFIG_FILE`: one profile for each connector.
    pub config_file: String,
}

/// `None` if none of `connectors`, which each come with their surrogate, is of kind `aws`.
pub(super) fn build_aws_profiles(connectors: &[(&Connector, &str)]) -> Option<AwsProfiles> {
    let accounts: Vec<_> = connectors.iter().filter(|(connector, _)| connector.routes[0].aws.is_some()).collect();
    let mut env = vec![("AWS_EC2_METADATA_DISABLED".to_owned(), "true".to_owned())];
    let mut config_file = String::new();
    for (connector, surrogate) in &accounts {
        let route = &connector.routes[0];
        let region = route.aws.as_ref()?.region.as_deref().or(connector.self_hosted.then_some(DEFAULT_REGION));
        let endpoint_url = connector.self_hosted.then(|| format!("{}{}", route.base.origin(), route.base.prefix()));
        let settings = [
            ("aws_access_key_id", &["AWS_ACCESS_KEY_ID"][..], Some(*surrogate)),
            ("aws_secret_access_key", &["AWS_SECRET_ACCESS_KEY"][..], Some(*surrogate)),
            ("region", &["AWS_REGION", "AWS_DEFAULT_REGION"][..], region),
            ("endpoint_url", &["AWS_ENDPOINT_URL"][..], endpoint_url.as_deref()),
        ];
        let mut profile = String::new();
        for (key, variables, value) in settings {
            let Some(value) = value else { continue };
            let _ = writeln!(profile, "{key} = {value}");
            // Variables take precedence over `AWS_PROFILE`, so with several accounts they would select the wrong one.
            if accounts.len() == 1 {
                env.extend(variables.iter().map(|variable| (variable.to_string(), value.to_owned())));
            }
        }
        if accounts.len() == 1 || connector.name == connector.kind.name {
            let _ = writeln!(config_file, "[default]\n{profile}");
        }
        let _ = writeln!(config_file, "[profile {}]\n{profile}", connector.name);
    }
    (!accounts.is_empty()).then_some(AwsProfiles { env, config_file })
}
