use super::cluster::{Cluster, connect_agent, create_agent_environment, create_server_environment};
use crate::support::{BackgroundProcess, MockResponse, MockServer, TOKEN, TestEnvironment};
use crate::tools;

const OBJECTS: &str = "
for namespace in staging production; do
  kubectl create namespace $namespace
  kubectl -n $namespace run web --image=web
  kubectl -n $namespace create configmap settings
  kubectl -n $namespace create serviceaccount robot
  kubectl -n $namespace create secret generic database --from-literal=password=private
  kubectl -n $namespace create secret generic shared --from-literal=password=shared
done";

const RULES: &str = "write = 'deny'
allow = ['*:configmaps namespace=staging', 'create:deployments namespace=staging name=agent-*', 'get:secrets name=shared',
  'create:pods/exec namespace=staging']
deny = ['delete:configmaps name=settings', 'get:serviceaccounts namespace=production']";

/// `assert_refused TEXT ARGUMENT…` passes only if kubectl fails with muse's denial, and that contains TEXT.
const PRELUDE: &str = r#"
set -ex
assert_refused() {
  expected=$1; shift
  if kubectl "$@" 2>error; then exit 1; fi
  cat error >&2
  grep -q "muse refused $expected" error
}
"#;

const SCRIPT: &str = r#"
kubectl auth whoami | grep operator
kubectl auth can-i delete pods
kubectl get pods,nodes --all-namespaces | grep production
kubectl -n production describe pod web | grep Pending
kubectl -n production logs web
kubectl -n staging get secret shared -o jsonpath='{.data.password}' | base64 -d | grep shared
kubectl -n staging create deployment agent-web --image=web

# The watch has to deliver the event while its response is still open.
mkfifo events
kubectl -n staging get configmaps --watch -o name >events & watcher=$!
exec 3<events
read -r event <&3
kubectl create configmap notes --dry-run=client -o yaml | kubectl -n staging apply --server-side -f -
read -r event <&3
test "$event" = configmap/notes
kill $watcher
kubectl -n staging delete configmap notes

# The server's own error shows that the request arrived.
kubectl -n staging exec web -- true 2>&1 | grep 'does not have a host assigned'

assert_refused create:deployments -n staging create deployment web --image=web
assert_refused create:configmaps -n production create configmap notes
assert_refused 'delete:configmaps: deny rule' -n staging delete configmap settings
assert_refused 'deletecollection:configmaps: deny rule' delete --raw /api/v1/namespaces/staging/configmaps
assert_refused 'list:serviceaccounts: deny rule' get serviceaccounts --all-namespaces
assert_refused 'get:secrets: it mints' -n staging get secret database
assert_refused 'list:secrets: it mints' get secrets --all-namespaces
assert_refused 'create:serviceaccounts/token: it mints' -n staging create token robot
assert_refused create:pods/exec -n production exec web -- true
assert_refused create:pods/attach get --raw /api/v1/namespaces/staging/pods/web/attach
assert_refused create:pods/portforward get --raw /api/v1/namespaces/staging/pods/web/portforward
assert_refused get:pods/proxy get --raw /api/v1/namespaces/staging/pods/web/proxy/
assert_refused 'list:pods: impersonation' --as=system:admin --as-group=system:masters get pods
cat "$KUBECONFIG"
"#;

#[track_caller]
fn run_script(env: &TestEnvironment, script: &str) {
    env.run_agent_script(&format!("{PRELUDE}{script}")).assert_success().assert_output_excludes(TOKEN);
}

#[test]
fn kubectl_does_what_the_rules_allow_and_displays_each_denial() {
    let cluster = Cluster::start();
    cluster.run_as_operator(OBJECTS);
    let env = connect_agent(&cluster.url, RULES);
    env.run_muse(["verify", "kubernetes"]).assert_success();
    run_script(&env, SCRIPT);
    let objects = cluster.run_as_operator("kubectl -n staging get deployments,configmaps -o name");
    assert_eq!(objects.stdout, "deployment.apps/agent-web\nconfigmap/settings\n");

    // Each run of kubectl has another session id, and each handshake another key.
    let env = connect_agent(&cluster.url, "");
    for command in ["create configmap approved", "exec web -- true"] {
        let run_kubectl = || env.run_agent_script(&format!("kubectl -n staging {command}"));
        run_kubectl().assert_exit_code(1).assert_stderr_contains("muse refused create:");
        let approvals = env.run_muse(["approvals", "--json"]).assert_success().parse_json_lines();
        for approval in &approvals {
            env.run_muse(["approve", approval["id"].as_str().unwrap()]).assert_success();
        }
        run_kubectl().assert_output_excludes("muse refused");
        assert!(env.run_muse(["approvals", "--json"]).assert_success().parse_json_lines().is_empty());
    }
    cluster.run_as_operator("kubectl -n staging get configmap approved");
}

#[test]
fn each_cluster_has_its_own_context() {
    let server = MockServer::start_tls(|_| MockResponse::from_body("ok"));
    let tables = ["east", "west"].map(|name| {
        format!(
            "[connectors.{name}]\nkind = 'kubernetes'\ncredential = 'env:API_TOKEN'\n\
             base_url = 'https://gateway.example.com/clusters/{name}'\n"
        )
    });
    let env = create_agent_environment(&(tables.concat() + &server.build_network_table(&["gateway.example.com"])));
    run_script(
        &env,
        "if kubectl config current-context; then exit 1; fi\n\
         for name in east west; do kubectl --context $name version || true; done",
    );
    let requests = server.list_requests();
    let paths: Vec<_> = requests.iter().map(|request| request.get_path()).collect();
    assert_eq!(paths, ["/clusters/east/version", "/clusters/west/version"]);
    assert!(requests.iter().all(|request| request.get_header("authorization") == format!("Bearer {TOKEN}")));
}

#[test]
fn an_exec_stream_is_relayed_and_scrubbed() {
    let server_env = create_server_environment();
    let mut python = server_env.build_command(tools::install_python_packages(&["websockets==17.4"]).join("python"));
    let (_server, port) = BackgroundProcess::start(python.args(["-c", include_str!("exec_server.py")]));
    let env = connect_agent(&format!("https://127.0.0.1:{port}"), "allow = ['create:pods/exec name=web']");
    let output = env.run_agent_script("echo hello | kubectl exec -i web -- upper").assert_success();
    assert_eq!(output.stdout, format!("HELLO\nBearer {}", "*".repeat(TOKEN.len())));
}
