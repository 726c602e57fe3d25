//! Real git and git-lfs against a real `git http-backend`.

use crate::support::fixtures::connectors::git::*;
use crate::tools;

#[test]
fn lfs_objects_travel_to_the_urls_that_an_allowed_batch_names() {
    let mut forge = Forge::new("allow = ['push:acme/app:**']");
    let github = &mut forge.service;
    github.env.add_to_path(&tools::install_conda_packages(&["git-lfs=3.7.1"]));
    let transfers = || github.server.list_requests().iter().filter(|request| request.host != "github.com").count();
    let commit = "git lfs install; git lfs track '*.bin'; echo large >a.bin; git add .; git commit -qm two";
    github
        .run_shell(&format!("{CLONE}{commit}\n! git push origin HEAD:refs/heads/main"))
        .assert_stderr_contains("lfs-upload:acme/app");
    assert_eq!(transfers(), 0);

    // git-lfs tries without a credential first, and that must not spend the grant.
    github.env.run_muse(["grant", "github", "write"]).assert_success();
    let output = github.run_shell(
        "git lfs install --skip-repo
        git -C app config --remove-section lfs.https://github.com/acme/app.git/info/lfs || true
        git -C app -c lfs.locksverify=false push origin HEAD:refs/heads/main
        git clone -q https://github.com/acme/app.git again
        cat again/a.bin",
    );
    assert!(output.stdout.ends_with("large\n"), "{output}");
    assert_eq!(transfers(), 3);
}
