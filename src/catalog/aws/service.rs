//! Parses one service's section of `operations.tsv`, on first use.

use std::ops::Range;
use std::sync::OnceLock;

use super::host::{HostParts, REGION_PLACEHOLDER, match_host};

static OPERATIONS: &str = include_str!("operations.tsv");
/// Each service's name and the byte range of its rows, as `build.rs` lists them.
const SECTIONS: &[(&str, Range<usize>)] = &include!(concat!(env!("OUT_DIR"), "/aws_sections.rs"));
static SERVICES: [OnceLock<Service>; SECTIONS.len()] = [const { OnceLock::new() }; SECTIONS.len()];

#[derive(Debug)]
pub struct Service {
    /// The `SERVICE` of `SERVICE:Action`.
    pub name: &'static str,
    pub apis: Vec<ServiceApi>,
}

/// One service model. Bedrock's control plane and its runtime are two APIs of one service.
#[derive(Debug)]
pub struct ServiceApi {
    pub signing_name: &'static str,
    protocols: &'static str,
    host_patterns: &'static str,
    pub operations: Vec<ServiceOperation>,
}

#[derive(Debug)]
pub struct ServiceOperation {
    pub name: &'static str,
    pub class: OperationClass,
    /// A `SERVICE:Action` of IAM that covers this operation under another name.
    pub iam_action: Option<&'static str>,
    /// This and the following fields are empty unless the API is REST.
    pub method: &'static str,
    /// With `{Label}` for one segment and `{Label+}` for several.
    pub path_template: &'static str,
    required_inputs: &'static str,
    optional_query_keys: &'static str,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum OperationClass {
    Read,
    Write,
    /// Its response can hold a secret.
    Secret,
    /// A read that returns a secret when the request sets this boolean field.
    SecretIf(&'static str),
}

pub fn find_service(name: &str) -> Option<&'static Service> {
    let index = SECTIONS.iter().position(|(known, _)| *known == name)?;
    let (name, rows) = &SECTIONS[index];
    Some(SERVICES[index].get_or_init(|| parse_service(name, &OPERATIONS[rows.clone()])))
}

pub fn list_service_names() -> impl Iterator<Item = &'static str> {
    SECTIONS.iter().map(|(name, _)| *name)
}

fn parse_service(name: &'static str, rows: &'static str) -> Service {
    let mut apis: Vec<ServiceApi> = Vec::new();
    for row in rows.lines() {
        let mut columns = row.split('\t');
        match std::array::from_fn::<_, 7, _>(|_| columns.next().unwrap_or_default()) {
            ["@", signing_name, protocols, host_patterns, ..] => {
                apis.push(ServiceApi { signing_name, protocols, host_patterns, operations: Vec::new() })
            }
            [name, class, iam_action, method, path_template, required_inputs, optional_query_keys] => {
                let class = match class {
                    "read" => OperationClass::Read,
                    "write" => OperationClass::Write,
                    _ => class.strip_prefix("secret:").map_or(OperationClass::Secret, OperationClass::SecretIf),
                };
                apis.last_mut().expect("a section starts with an API row").operations.push(ServiceOperation {
                    name,
                    class,
                    iam_action: (!iam_action.is_empty()).then_some(iam_action),
                    method,
                    path_template,
                    required_inputs,
                    optional_query_keys,
                });
            }
        }
    }
    Service { name, apis }
}

impl Service {
    pub fn is_s3(&self) -> bool {
        self.name == "s3"
    }

    pub fn format_default_host(&self, region: &str) -> String {
        self.apis[0].host_patterns.split(' ').next().unwrap_or_default().replace(REGION_PLACEHOLDER, region)
    }

    pub fn list_operations(&self) -> impl Iterator<Item = &ServiceOperation> {
        self.apis.iter().flat_map(|api| &api.operations)
    }
}

impl ServiceApi {
    pub fn is_rest(&self) -> bool {
        self.protocols.starts_with("rest")
    }

    /// `protocol` is `json`, `cbor`, `query`, `ec2`, `rest-json` or `rest-xml`.
    pub fn has_protocol(&self, protocol: &str) -> bool {
        self.protocols.split(' ').any(|own| own == protocol)
    }

    pub fn match_host<'a>(&self, host: &'a str) -> Option<HostParts<'a>> {
        self.host_patterns.split(' ').find_map(|pattern| match_host(pattern, host))
    }
}

impl ServiceOperation {
    /// Each key, with its value if that is fixed.
    pub fn list_required_query(&self) -> impl Iterator<Item = (&'static str, Option<&'static str>)> {
        let entries = self.required_inputs.split_whitespace().filter(|entry| !entry.starts_with(':'));
        entries.map(|entry| entry.split_once('=').map_or((entry, None), |(key, value)| (key, Some(value))))
    }

    pub fn list_required_headers(&self) -> impl Iterator<Item = &'static str> {
        self.required_inputs.split_whitespace().filter_map(|entry| entry.strip_prefix(':'))
    }

    /// Complete for S3. For other services it has only the keys that select an operation.
    pub fn list_query_keys(&self) -> impl Iterator<Item = &'static str> {
        self.list_required_query().map(|(key, _)| key).chain(self.optional_query_keys.split_whitespace())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::url::Host;

    #[test]
    fn every_service_parses_and_matches_its_default_host() {
        for service in list_service_names().map(|name| find_service(name).unwrap()) {
            let host = service.format_default_host("eu-west-1");
            assert!(host.parse::<Host>().is_ok() && service.apis[0].match_host(&host).is_some(), "{host}");
            assert!(format!("{}.amazonaws.com", service.name).parse::<Host>().is_ok(), "{}", service.name);
            for api in &service.apis {
                assert!(api.operations.iter().all(|operation| operation.method.is_empty() != api.is_rest()), "{host}");
            }
        }
    }

    #[test]
    fn an_operation_that_returns_a_secret_is_not_a_read() {
        let labels = "secretsmanager:GetSecretValue secretsmanager:BatchGetSecretValue sts:AssumeRole \
            sts:GetSessionToken sts:GetFederationToken ecr:GetAuthorizationToken codeartifact:GetAuthorizationToken \
            sso:GetRoleCredentials cognito-identity:GetCredentialsForIdentity cognito-idp:DescribeUserPoolClient \
            redshift:GetClusterCredentials ec2:GetPasswordData ec2:DescribeInstanceAttribute ec2:CreateKeyPair \
            lightsail:GetInstanceAccessDetails s3:CreateSession lambda:ListFunctions lambda:GetFunction \
            ecs:DescribeTaskDefinition iam:CreateAccessKey kms:Decrypt kms:GenerateDataKey";
        for (service, name) in labels.split(' ').map(|label| label.split_once(':').unwrap()) {
            let operation = find_service(service).unwrap().list_operations().find(|operation| operation.name == name);
            assert_eq!(operation.unwrap().class, OperationClass::Secret, "{service}:{name}");
        }
    }
}
