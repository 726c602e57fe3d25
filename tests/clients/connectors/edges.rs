//! Operations whose class their method and path alone would get wrong.

use super::{Service, build_connector_table};
use crate::support::MockResponse;

#[test]
fn every_region_of_openais_sdk_is_routed() {
    let hosts = ["us", "eu", "ae", "au", "in", "jp"].map(|region| format!("{region}.api.openai.com"));
    let hosts: Vec<_> = hosts.iter().map(String::as_str).chain(["api.openai.com"]).collect();
    let openai = Service::new(&build_connector_table("openai", ""), &hosts, |_| {
        MockResponse::from_json(serde_json::json!({ "data": [] }))
    });
    openai.run_python(
        "import openai, typing
from openai._data_residency import DataResidency
for region in typing.get_args(DataResidency):
    openai.OpenAI(data_residency=region).models.list()",
    );
    assert_eq!(openai.list_request_lines(), ["GET /v1/models"; 7]);
    openai.assert_all_bearer();
}
