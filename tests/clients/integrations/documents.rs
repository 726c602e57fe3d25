//! Documents as people really save them.

use super::*;
use crate::tools;

/// `python3-doc` only points at the package of the current version.
fn install_python_manual() -> PathBuf {
    let link =
        fs::read_link(tools::install_debian_packages(&["python3-doc"]).join("usr/share/doc/python3/html")).unwrap();
    let version = link.iter().filter_map(|part| part.to_str()).find(|part| part.starts_with("python3.")).unwrap();
    let version = version.trim_end_matches("-doc");
    tools::install_debian_packages(&[&format!("{version}-doc")]).join(format!("usr/share/doc/{version}/html"))
}

#[test]
fn the_python_manual_is_read_whole() {
    let manual = install_python_manual();
    let env = TestEnvironment::with_config(&FOLDER.replace("'in'", &format!("'{}'", manual.display())));
    let found = run_poll(&env);
    let pages: Vec<_> = found.iter().filter(|found| found["data"]["type"] == "text/html").collect();
    let find = env.build_command("find").arg(&manual).args(["-type", "f", "-name", "*.html"]).output().unwrap();
    assert_eq!(pages.len(), find.stdout.split_inclusive(|byte| *byte == b'\n').count());
    assert!(pages.len() > 400);
    assert!(pages.iter().all(|page| !page["text"].as_str().unwrap().contains("full-width-table")), "a style leaked");
    let json = pages.iter().find(|page| page["reference"] == "library/json.html").unwrap();
    assert!(json["title"].as_str().unwrap().starts_with("json — JSON encoder and decoder"));
    assert!(json["text"].as_str().unwrap().contains("JSON (JavaScript Object Notation), specified by RFC 7159"));
    assert_eq!(get_document_status(&env, "_static/py.png"), "rejected: a binary image (png)");
    assert_eq!(get_document_status(&env, "_sources/library/json.rst.txt"), "ingested");
    env.run_muse(["documents", "papers", "--status", "failed"]).assert_success().assert_output_excludes("failed");
}

#[test]
fn a_pdf_from_a_real_typesetter_gives_its_text() {
    let env = create_folder_environment("");
    let package = tools::install_debian_packages(&["shared-mime-info"]);
    save_document(
        &env,
        "spec.pdf",
        fs::read(package.join("usr/share/doc/shared-mime-info/shared-mime-info-spec.pdf")).unwrap(),
    );
    assert!(collect_field(&run_poll(&env), "text")[0].contains("Shared MIME-info Database"));
}
