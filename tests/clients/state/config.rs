use crate::support::fixtures::state::config::*;
use crate::support::{CommandOutput, TestEnvironment};
use crate::tools;

#[test]
fn an_independent_validator_rejects_inline_secrets_with_the_schema_alone() {
    let env = TestEnvironment::new();
    let schema = env.write_file("schema.json", env.run_muse(["schema"]).assert_success().stdout);
    let accepts = |config: &str| {
        let mut validator =
            env.build_command(tools::install_python_packages(&["check-jsonschema==0.33.0"]).join("check-jsonschema"));
        validator.arg("--schemafile").arg(&schema).arg(env.write_file("muse.toml", config));
        CommandOutput::from_command(validator, "")
    };
    accepts(FULL).assert_success();
    for config in INLINE_SECRETS {
        accepts(config).assert_exit_code(1).assert_stdout_contains("Schema validation errors");
    }
}
