use super::serving::*;
use crate::support::CommandOutput;
use crate::tools;

#[test]
fn health_and_metrics_are_served() {
    let env = create_environment(&build_webhook_table("deploys", ""));
    let serving = ServeProcess::start(&env);
    serving.deliver_webhook("deploys", "one");
    assert_eq!(
        [
            serving.request_status(&build_post_request("deploys", "", b"")),
            serving.request_status(&build_post_request("made-up", "", b""))
        ],
        [401, 404]
    );
    assert_eq!((serving.get("/healthz").status, serving.get("/").status), (200, 404));
    let metrics = serving.get("/metrics").body;
    for line in [
        r#"muse_deliveries_total{integration="deploys",outcome="accepted"} 1"#,
        r#"muse_deliveries_total{integration="deploys",outcome="unsigned"} 1"#,
        r#"muse_integration_health{integration="deploys",health="ok"} 1"#,
        r#"muse_observations_total{integration="deploys",kind="webhook"} 1"#,
    ] {
        assert!(metrics.lines().any(|served| served == line), "{line} is not in\n{metrics}");
    }
    assert!(!metrics.contains("made-up"));
    let mut promtool = env.build_command(tools::install_debian_packages(&["prometheus"]).join("usr/bin/promtool"));
    promtool.args(["check", "metrics"]);
    CommandOutput::from_command(promtool, metrics).assert_success();
}
