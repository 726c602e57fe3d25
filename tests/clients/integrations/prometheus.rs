//! Metrics, from a real Prometheus and a real VictoriaMetrics.

use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::*;
use crate::support::fixtures::integrations::prometheus::*;
use crate::support::{MockResponse, MockServer, wait_until};
use crate::tools;

/// A real server under the path prefix `/metrics-db`, which scrapes a gauge that the test sets.
struct Real {
    env: TestEnvironment,
    url: String,
    gauge: Arc<Mutex<String>>,
    process: Child,
    _exporter: MockServer,
}

impl Real {
    fn start(package: &str, args: &[&str]) -> Self {
        let env = TestEnvironment::new();
        let gauge = Arc::new(Mutex::new(String::new()));
        let exposed = gauge.clone();
        let exporter = MockServer::start_plain(move |_| MockResponse::from_body(exposed.lock().unwrap().clone()));
        let job = json!({ "job_name": "app", "scrape_interval": "100ms", "static_configs": [{ "targets": [exporter.address] }] });
        env.write_file("scrape.yml", json!({ "scrape_configs": [job] }).to_string());
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let mut command = env.build_command(tools::install_debian_packages(&[package]).join("usr/bin").join(package));
        command
            .args(args.iter().map(|arg| arg.replace("ADDRESS", &address)))
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let url = format!("http://{address}/metrics-db");
        let real = Self { process: command.spawn().unwrap(), env, url, gauge, _exporter: exporter };
        real.watch("");
        real
    }

    fn watch(&self, queries: &str) {
        self.env.apply_config(&format!("[integrations.prod]\nkind = 'prometheus'\nurl = '{}'\n{queries}", self.url));
    }

    /// Sets the gauge, waits until the server has it, and returns the events of a poll.
    fn events_at(&self, value: &str) -> Vec<String> {
        *self.gauge.lock().unwrap() = format!("load {value}\n");
        wait_until("a scrape", || {
            let found = self.env.run_muse(["metrics", "prod", "load", "--json"]);
            if found.stdout.contains(&format!("\"value\":\"{value}\"")) {
                return Some(());
            }
            std::thread::sleep(Duration::from_millis(200));
            None
        });
        poll_events(&self.env)
    }

    fn goes_through_an_incident(&self) {
        self.watch(
            "queries.load = { expr = 'sum(load)', above = 5, recover = 2 }
             queries.nan = { expr = 'load * 0 / 0', below = 1 }
             queries.infinite = { expr = '(load + 1) / 0', above = 1 }
             queries.empty = { expr = 'no_such_metric', below = 1 }
             queries.scalar = { expr = '1 + 1' }
             queries.swing = { expr = 'load', change = 3 }",
        );
        assert_eq!(self.events_at("0"), [""; 0]);
        assert_eq!(self.events_at("7"), ["load above", "swing changed"]);
        assert_eq!(self.events_at("4"), [""; 0]);
        assert_eq!(self.events_at("6"), [""; 0]);
        assert_eq!(self.events_at("1"), ["load recovered"]);
        let last = self.env.run_muse(["metrics", "prod", "--json"]).assert_success().parse_json_lines();
        assert_eq!(
            (collect_field(&last, "query"), collect_field(&last, "value")),
            (vec!["load", "scalar", "swing"], vec!["1", "2", "1"])
        );
        let long = format!("load{{job!=\"{}\"}}", "x".repeat(5000));
        self.env.run_muse(["metrics", "prod", &long]).assert_success().assert_stdout_contains("job=\"app\"");

        self.watch("queries.broken = { expr = 'sum(' }\nqueries.low = { expr = 'sum(load)', below = 2 }");
        let output = self.env.run_muse(["poll", "--json"]).assert_exit_code(1).assert_stderr_contains("query broken: ");
        assert_eq!(collect_field(&output.parse_json_lines(), "title"), ["low is below 2: 1"]);
        assert_eq!(get_status(&self.env, "prod")["health"], "error");
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        let _ = self.process.kill().and(self.process.wait());
    }
}

#[test]
fn prometheus_reports_a_crossing_a_change_and_a_recovery() {
    let args = [
        "--config.file=scrape.yml",
        "--storage.tsdb.path=data",
        "--web.listen-address=ADDRESS",
        "--web.route-prefix=/metrics-db",
    ];
    Real::start("prometheus", &args).goes_through_an_incident();
}

#[test]
fn victoria_metrics_reports_a_crossing_a_change_and_a_recovery() {
    let args = [
        "-promscrape.config=scrape.yml",
        "-storageDataPath=data",
        "-httpListenAddr=ADDRESS",
        "-http.pathPrefix=/metrics-db",
        "-search.latencyOffset=1s",
        "-search.disableCache",
    ];
    Real::start("victoria-metrics", &args).goes_through_an_incident();
}
