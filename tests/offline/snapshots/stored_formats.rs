//! What this binary writes to disk. A change here needs a new format number or a migration.

use std::fs;
use std::io::Read;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::{assert_snapshot, create_sample_state, redact_text};
use crate::support::{TestEnvironment, read_files_recursively};

fn decrypt_age_file(key_path: &Path, ciphertext: &[u8]) -> Vec<u8> {
    let key_text = fs::read_to_string(key_path).unwrap();
    let identity: age::pq::Identity = key_text.lines().find_map(|line| line.parse().ok()).unwrap();
    let decryptor = age::Decryptor::new(ciphertext).unwrap();
    let mut plaintext = Vec::new();
    decryptor.decrypt([&identity as &dyn age::Identity].into_iter()).unwrap().read_to_end(&mut plaintext).unwrap();
    plaintext
}

/// One line for each value at `depth` in `value`, with its path. Keys keep their stored order.
fn format_json(path: &str, value: &Value, depth: usize) -> String {
    match value.as_object().filter(|object| depth > 0 && !object.is_empty()) {
        Some(object) => {
            object.iter().map(|(key, inner)| format_json(&format!("{path}.{key}"), inner, depth - 1)).collect()
        }
        None => format!("{path} = {value}\n"),
    }
}

/// The first column of each row that `query` returns, one per line.
fn query_lines(database: &rusqlite::Connection, query: &str) -> String {
    let mut statement = database.prepare(query).unwrap();
    statement.query_map([], |row| row.get::<_, String>(0)).unwrap().map(|text| text.unwrap() + "\n").collect()
}

#[test]
fn stored_formats_match_their_snapshots() {
    let env = TestEnvironment::new();
    let directory = create_sample_state(&env);
    let decrypt = |ciphertext: &[u8]| decrypt_age_file(&directory.join("key.txt"), ciphertext);
    let read_file = |name: &str| fs::read(directory.join(name)).unwrap();
    let assert_redacted_snapshot = |name, text: &str| assert_snapshot(name, &redact_text(&env, text));

    let vault: Value = serde_json::from_slice(&decrypt(&read_file("state/vault.age"))).unwrap();
    assert_redacted_snapshot("vault", &format_json("", &vault, 3));

    let config = String::from_utf8(read_file("project/muse.toml")).unwrap();
    let encoded_values = config.lines().filter_map(|line| line.strip_prefix("credential = \"enc:")?.strip_suffix('"'));
    let plaintexts = encoded_values.map(|encoded| decrypt(&BASE64_STANDARD.decode(encoded).unwrap()));
    assert_redacted_snapshot("enc_values", str::from_utf8(&plaintexts.collect::<Vec<_>>().join(&b'\n')).unwrap());

    let export = decrypt(&read_file("export.age"));
    let (header, rest) = export.split_at(memchr::memchr(b'\n', &export).unwrap());
    assert!(rest.starts_with(b"\nSQLite format 3\0"));
    let mut header: Value = serde_json::from_slice(header).unwrap();
    let exported_vault = std::mem::replace(&mut header["vault"], "[VAULT]".into());
    assert_eq!(serde_json::from_str::<Value>(exported_vault.as_str().unwrap()).unwrap(), vault);
    assert_redacted_snapshot("export_header", &header.to_string());

    let audit_head = String::from_utf8(read_file("state/audit.head")).unwrap();
    assert_redacted_snapshot("audit_log", &(read_files_recursively(&directory.join("state/audit")) + &audit_head));

    let database = rusqlite::Connection::open(directory.join("state/state.db")).unwrap();
    let version = query_lines(&database, "SELECT 'user_version = ' || user_version FROM pragma_user_version");
    let schema = query_lines(&database, "SELECT sql FROM sqlite_schema WHERE sql IS NOT NULL ORDER BY tbl_name, name");
    assert_snapshot("database_schema", &(version + &schema));
    let consent_rows = [
        "SELECT concat_ws(' ', 'grant', connector, destination, network, scope) FROM grants ORDER BY connector",
        "SELECT concat_ws(' ', 'approval', state, fingerprint, sketch, shown) FROM approvals ORDER BY state",
    ];
    assert_redacted_snapshot("consent_rows", &consent_rows.map(|query| query_lines(&database, query)).concat());
}
