//! What a reader is told after entering one of the manual's commands too early, or without its file.

use super::machine::Machine;
use super::shell::Shell;

#[test]
fn each_mistake_says_what_to_do_next() {
    let machine = Machine::new();
    let mut shell = Shell::open(&machine.env);
    shell.enter("muse apply").assert_exit_code(2, &["there is no muse.toml", "run `muse init`"]);
    machine.write_config("[connectors.github]\ncredential = 'env:GITHUB_TOKEN'");
    shell.enter("muse run github /user").assert_exit_code(2, &["has not been applied", "run `muse apply`"]);
    shell.enter("env -u GITHUB_TOKEN muse apply").assert_exit_code(2, &["nothing was applied", "export GITHUB_TOKEN="]);
    shell.enter("muse apply </dev/null").assert_exit_code(2, &["no terminal", "`--yes`"]);
    shell.enter("muse apply").confirm_prompt().assert_output_contains(&["Applied."]);
    for (command, status, advice) in [
        ("run billing /invoices", 2, "a new one needs `muse apply`"),
        ("run github /markdown -d @invoice.json", 2, "name a file after the @"),
        ("secret set billing", 2, "declare it in muse.toml"),
        ("secret import github token.json", 2, "give the file's path last"),
        ("secret encrypt github --stored --recipients-file team-keys.txt", 2, "`muse key show`"),
        ("login github", 2, "`muse login github --client-id ID`"),
        ("poll", 0, "there is nothing to poll; `muse status`"),
        ("history papers", 2, "add [integrations.papers] to muse.toml"),
        ("observations show 12", 1, "`muse observations` lists them"),
        ("approve 3f9c21ab", 1, "`muse approvals` lists"),
        ("deny --all", 0, "no request is waiting"),
        ("state adopt", 2, "`muse state list`"),
    ] {
        shell.enter(&format!("muse {command}")).assert_exit_code(status, &[advice]);
    }
}
