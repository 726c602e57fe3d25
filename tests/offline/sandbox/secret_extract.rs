//! `muse secret extract`.

use std::fs;

use super::secret_files::encode_utf16;
use super::*;

fn extract_file(env: &TestEnvironment, file: &str) -> CommandOutput {
    env.run_muse(["secret", "extract", file, "--yes"]).assert_output_excludes(TOKEN)
}

fn assert_surrogate_works(env: &TestEnvironment, level: Level, variable: &str) {
    let request = format!("curl -sS -H \"Authorization: Bearer ${variable}\" https://api.example.test/");
    level
        .run_shell(env, &format!("env; {request}"))
        .assert_success()
        .assert_stdout_contains("welcome")
        .assert_output_excludes(TOKEN);
}

#[test]
fn the_agent_gets_surrogates_under_the_same_names() {
    let (mut env, _server) = start_service("");
    env.write_file("config/real.env", format!("PORT=1\nAPI_TOKEN={TOKEN}\nexport OTHER_NAME='{TOKEN}'\n"));
    env.run_shell("chmod 640 config/real.env; ln -s config/real.env .env").assert_success();
    LANDLOCK.run_shell(&env, "true").assert_exit_code(125).assert_stderr_contains("muse secret extract");
    env.run_muse(["secret", "extract", ".env"])
        .assert_exit_code(2)
        .assert_stderr_contains("--yes")
        .assert_stderr_contains("remove OTHER_NAME");
    env.run_agent_script("muse secret extract .env --yes").assert_exit_code(3);
    env.run_shell("grep -c real- .env").assert_stdout_contains("2");

    extract_file(&env, ".env").assert_success();
    assert_eq!(env.run_shell("cat .env; readlink .env; stat -Lc %a .env").stdout, "PORT=1\nconfig/real.env\n640\n");
    env.unset_env("API_TOKEN").run_muse(["plan"]).assert_success();
    env.run_muse(["apply"]).assert_success().assert_stderr_contains("Nothing to change");
    for level in ALL {
        assert_surrogate_works(&env, level, "API_TOKEN");
        assert_surrogate_works(&env, level, "OTHER_NAME");
    }
    extract_file(&env, ".env").assert_success().assert_stderr_contains("no stored credential");
}

#[test]
fn everything_but_the_secret_is_preserved() {
    let env = TestEnvironment::with_config(API);
    let original = format!(
        "# café\r\nexport A = \"{TOKEN}\" # expires in May\r\n\r\nB='x y'\r\nC={TOKEN}\r\n# OLD={TOKEN}\r\n\
         URL='https://u:{TOKEN}@example.test'\r\nTEXT=\"one\r\nD={TOKEN}\r\n\"\r\nLAST=1"
    );
    let expected = "# café\r\n# expires in May\r\n\r\nB='x y'\r\n# OLD=${A}\r\n\
                    URL=\"https://u:${A}@example.test\"\r\nTEXT=\"one\r\nD=${A}\r\n\"\r\nLAST=1";
    let encoders: [fn(&str) -> Vec<u8>; 5] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.chars().map(|latin1| latin1 as u8).collect(),
        |text| encode_utf16(&format!("\u{feff}{text}"), u16::to_le_bytes),
        |text| encode_utf16(&format!("\u{feff}{text}"), u16::to_be_bytes),
    ];
    for encode in encoders {
        let file = env.write_file(".env.local", encode(&original));
        extract_file(&env, ".env.local").assert_success();
        assert_eq!(fs::read(file).unwrap(), encode(expected));
    }
}

#[test]
fn npmrc_gets_a_variable_reference() {
    let env = TestEnvironment::with_config(API);
    let file = env.write_file(".npmrc", format!("fund=false\n//api.example.test/:_authToken={TOKEN}\n"));
    extract_file(&env, ".npmrc").assert_success();
    assert_eq!(fs::read_to_string(file).unwrap(), "fund=false\n//api.example.test/:_authToken=${API_TOKEN}\n");
}

#[test]
fn a_source_file_is_deleted_and_its_credential_stays() {
    let server = MockServer::start_tls(require_token);
    let env = TestEnvironment::new();
    let file = env.write_file("token", format!("{TOKEN}\n"));
    env.apply_config(
        &(API.replace("env:API_TOKEN", "file:token") + &server.build_network_table(&["api.example.test"])),
    );
    extract_file(&env, "token").assert_success();
    assert!(!file.exists());
    env.run_muse(["apply"]).assert_success().assert_stderr_contains("Nothing to change");
    assert_surrogate_works(&env, LANDLOCK, "API_TOKEN");
}

#[test]
fn a_source_file_with_other_settings_is_to_be_moved() {
    let env = TestEnvironment::new();
    env.write_file("key.json", format!(r#"{{"api_key": "{TOKEN}", "timeout": 30}}"#));
    env.apply_config(&API.replace("env:API_TOKEN", "file:key.json"));
    extract_file(&env, "key.json").assert_exit_code(2).assert_stderr_contains("move it out of the project");
    env.run_shell("mv key.json ~; muse apply").assert_success().assert_stderr_contains("Nothing to change");
    LANDLOCK.run_shell(&env, "true").assert_success();
}

/// Limit: a file for `muse secret extract`
#[test]
fn a_file_that_cannot_be_rewritten_is_unchanged_and_the_error_says_what_to_do() {
    let env = TestEnvironment::with_config(&format!("{API}[exec.env]\nTAKEN = '1'"));
    for (name, contents, expected) in [
        (
            "config.json",
            format!("{{\n\"key\": \"{TOKEN}\"}}"),
            "from line 2, and have the program read the environment variable API_TOKEN",
        ),
        ("settings.py", format!("KEY = '{TOKEN}'"), "from line 1"),
        (".env", format!("A={TOKEN}\nB='$1:{TOKEN}'"), "from line 2"),
        (
            ".env",
            format!("A={TOKEN}\nB={}", TOKEN.replace('/', "%2F").replace('+', "%2B")),
            "line 2 contains a stored credential in an encoded",
        ),
        (".env", format!("TAKEN={TOKEN}"), "rename the variable"),
        (".env", " ".repeat(16 << 20) + TOKEN, "over 16 MiB"),
    ] {
        let file = env.write_file(name, &contents);
        extract_file(&env, name).assert_exit_code(2).assert_stderr_contains(expected);
        assert!(fs::read_to_string(file).unwrap() == contents);
    }
    extract_file(&env, TOKEN).assert_exit_code(2).assert_stderr_contains("can't find the file");
}

#[test]
fn an_empty_source_variable_keeps_only_an_extracted_credential() {
    let (env, _server) = start_service("");
    env.run_shell("API_TOKEN= muse apply").assert_exit_code(2).assert_stderr_contains("it is empty");
    env.write_file(".env", format!("API_TOKEN={TOKEN}\n"));
    extract_file(&env, ".env").assert_success();
    env.run_shell("API_TOKEN= muse apply").assert_success().assert_stdout_contains("the stored value stays");
    assert_surrogate_works(&env, LANDLOCK, "API_TOKEN");

    let config = fs::read_to_string(env.project.join("muse.toml")).unwrap();
    env.write_file("muse.toml", config.replace("env:API_TOKEN", "env:OTHER_TOKEN"));
    env.run_shell("OTHER_TOKEN= muse apply --yes").assert_exit_code(2).assert_stderr_contains("it is empty");
}
