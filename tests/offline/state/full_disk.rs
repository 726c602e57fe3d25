//! A state folder on a small file system that really fills up.

use std::io::{ErrorKind, Write};

use super::*;
use crate::support::{BackgroundProcess, MockResponse, MockServer, TOKEN};

const PAGE: u64 = 4096;

/// A tmpfs for the state, in a mount namespace that every command of the test joins.
struct Disk {
    env: TestEnvironment,
    holder: BackgroundProcess,
    server: MockServer,
}

impl Disk {
    /// With `holds_key` the master key is on it too.
    fn new(holds_key: bool) -> Self {
        let (mut env, server) = (TestEnvironment::new(), MockServer::start_plain(|_| MockResponse::from_body("")));
        let folder = env.root.join("disk");
        fs::create_dir(&folder).unwrap();
        env.set_env("API_TOKEN", TOKEN).set_env("XDG_STATE_HOME", &folder);
        if holds_key {
            env.set_env("XDG_CONFIG_HOME", folder.join("config"));
        }
        let script = "mount -t tmpfs -o size=4m tmpfs ../disk && echo mounted && exec sleep infinity";
        let (holder, _) = BackgroundProcess::start(env.build_command("unshare").args(["-Urm", "sh", "-c", script]));
        let api = API.replace("https://api.example.com", &format!("http://{}", server.address));
        add_note(&env, "first");
        env.write_file("muse.toml", format!("{api}{NOTES}"));
        let disk = Self { env, holder, server };
        disk.run_muse("apply --yes").assert_success();
        disk
    }

    fn run_muse(&self, args: &str) -> CommandOutput {
        let mut command = self.env.build_command("nsenter");
        command.args(["--preserve-credentials", "-U", "-m", "-t", &self.holder.0.id().to_string()]);
        command.args(["env", "-C"]).arg(&self.env.project).arg("muse").args(args.split(' '));
        CommandOutput::from_command(command, "").assert_output_excludes("panicked")
    }

    /// The disk, as seen from outside its namespace.
    fn folder(&self) -> PathBuf {
        format!("/proc/{}/root{}/disk", self.holder.0.id(), self.env.root.display()).into()
    }

    fn fill(&self, pages_left: u64) {
        let mut filler = fs::File::create(self.folder().join("filler")).unwrap();
        assert_eq!(filler.write_all(&vec![1; 5 << 20]).unwrap_err().kind(), ErrorKind::StorageFull);
        filler.set_len(filler.metadata().unwrap().len() - pages_left * PAGE).unwrap();
    }

    fn free(&self) {
        fs::remove_file(self.folder().join("filler")).unwrap();
    }

    /// The vault, and the key if it is on the disk. No draft of either may be left.
    fn precious(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut files = read_file_tree(&self.folder());
        assert_eq!(files.keys().find(|file| file.extension().is_some_and(|it| it == "new")), None);
        files.retain(|file, _| file.ends_with("vault.age") || file.ends_with("key.txt"));
        files
    }

    /// The credential that a read carries now.
    fn sent_token(&self) -> String {
        self.run_muse("run api /things").assert_success();
        self.server.list_requests().pop().unwrap().get_header("authorization").replace("Bearer ", "")
    }

    /// Runs `command` with ever more room until it works, so that the disk fills at each of its writes in turn.
    fn squeeze(&self, command: &str, mut after_failure: impl FnMut(CommandOutput)) -> CommandOutput {
        for pages_left in 0..200 {
            self.fill(pages_left);
            let output = self.run_muse(command);
            self.free();
            if output.code == Some(0) {
                assert!(pages_left > 0, "it needed no room\n{output}");
                return output;
            }
            let shown = output.to_string();
            assert!(output.code == Some(1) && shown.contains("space"), "with {pages_left} pages left: {shown}");
            after_failure(output);
        }
        panic!("`{command}` never worked");
    }
}

#[test]
fn an_apply_is_whole_or_not_at_all_and_says_which() {
    let mut disk = Disk::new(true);
    let before = disk.precious();
    disk.env.set_env("API_TOKEN", "the-second-token");
    let mut is_applied = false;
    disk.squeeze("apply", |output| {
        is_applied |= output.stderr.contains("the config was applied, but");
        assert_eq!(disk.precious() != before, is_applied, "{output}");
        assert_eq!(disk.sent_token(), if is_applied { "the-second-token" } else { TOKEN });
    });
    assert_eq!(disk.sent_token(), "the-second-token");
    disk.run_muse("audit verify").assert_success();
}

#[test]
fn the_vault_opens_wherever_a_key_rotation_stops() {
    for holds_key in [true, false] {
        let disk = Disk::new(holds_key);
        let first = disk.run_muse("key show").assert_success().stdout;
        disk.squeeze("key rotate", |_| {
            assert_eq!(disk.precious().len(), 1 + usize::from(holds_key));
            assert_eq!(disk.sent_token(), TOKEN);
        });
        disk.squeeze("key prune --yes", |_| assert_eq!(disk.sent_token(), TOKEN));
        assert_ne!(disk.run_muse("key show").assert_success().stdout, first);
        assert_eq!(disk.sent_token(), TOKEN);
    }
}

#[test]
fn no_request_leaves_unrecorded() {
    let disk = Disk::new(true);
    disk.fill(0);
    // The log's last page has room for a few records still.
    let refused = (0..50).map(|_| disk.run_muse("run api /things")).find(|output| output.code != Some(0)).unwrap();
    refused.assert_exit_code(1).assert_stderr_contains("audit log").assert_stderr_contains("space");
    disk.free();
    let recorded = disk.run_muse("audit --json --verdict allow").assert_success().parse_json_lines();
    assert_eq!(disk.server.list_requests().len(), recorded.len());
    disk.run_muse("audit verify").assert_success();
}

#[test]
fn a_write_goes_only_as_often_as_it_was_granted() {
    let disk = Disk::new(true);
    let post = "run api POST /things -d 1";
    disk.squeeze("grant api write", |_| assert_eq!(disk.run_muse("grants --json").assert_success().stdout, ""));
    for pages_left in 0..40 {
        disk.fill(pages_left);
        let output = disk.run_muse(post);
        disk.free();
        assert!(matches!(output.code, Some(0 | 4)) || output.stderr.contains("space"), "{output}");
    }
    disk.run_muse(post).assert_exit_code(4);
    assert!(disk.server.list_requests().len() <= 1);
    disk.run_muse("audit verify").assert_success();
}

#[test]
fn a_poll_loses_and_repeats_nothing() {
    let disk = Disk::new(true);
    disk.run_muse("poll --force").assert_success();
    (0..5).for_each(|number| add_note(&disk.env, &format!("note-{number}")));
    let before = disk.precious();
    disk.squeeze("poll --force", |_| assert!(disk.precious() == before));
    let observed = disk.run_muse("observations --json").assert_success().parse_json_lines();
    let references: std::collections::BTreeSet<_> = observed.iter().map(|it| it["reference"].to_string()).collect();
    assert_eq!((observed.len(), references.len()), (6, 6));
    assert_eq!(disk.run_muse("poll --force --json").assert_success().stdout, "");
}
