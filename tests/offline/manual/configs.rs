//! Every config in the manual and the examples is applied on a clean home.

use serde_json::Value;

use super::machine::Machine;
use super::pages;

#[test]
fn every_config_applies_and_stores_its_credentials() {
    for (source, config) in pages::list_configs() {
        // Shown if the test fails.
        println!("{}\n{config}", source.display());
        let machine = Machine::new();
        let env = &machine.env;
        env.write_file("corp-ca.pem", crate::support::server::get_ca_pem());
        machine.install_stub("notify-send", "");
        let applied = env.apply_config(&config).assert_stderr_contains("Applied.");
        let stored = applied.stdout.matches(": stored, from ").count();
        assert_eq!(stored, config.lines().filter(|line| line.starts_with("credential =")).count(), "{applied}");

        let (status, tables) =
            (env.run_muse(["status", "--json"]).assert_success().parse_json(), config.parse::<toml::Table>().unwrap());
        for group in ["connectors", "integrations"] {
            let mut written: Vec<_> = tables.get(group).iter().flat_map(|it| it.as_table().unwrap().keys()).collect();
            written.sort();
            let names: Vec<&Value> = status[group].as_array().unwrap().iter().map(|it| &it["name"]).collect();
            assert!(names.iter().map(|name| name.as_str().unwrap()).eq(written), "{status}");
        }
    }
}
