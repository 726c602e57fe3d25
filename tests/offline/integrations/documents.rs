//! Documents as people really save them.

use std::io::Write;

use super::*;

const NOTE: &str = "Résumé\n\nLe café coûte 3 € – “très” cher, naïve façade.";

#[test]
fn every_common_encoding_and_line_ending_gives_the_same_text() {
    let env = create_folder_environment("");
    let marked = format!("\u{feff}{}\r\n", NOTE.replace('\n', "\r\n"));
    save_document(&env, "clean.txt", NOTE);
    save_document(&env, "notepad.txt", &marked);
    save_document(&env, "mac.txt", NOTE.replace('\n', "\r"));
    save_document(&env, "utf16le.txt", marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    save_document(&env, "utf16be.txt", marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
    save_document(&env, "ansi.txt", encoding_rs::WINDOWS_1252.encode(NOTE).0);
    assert_eq!(collect_field(&run_poll(&env), "text"), [NOTE; 6]);
}

#[test]
fn short_windows_1252_texts_read_correctly() {
    let env = create_folder_environment("");
    let texts =
        ["café", "Müller;Straße;12 €", "£5", "naïve", "São Paulo", "it’s 20 °C", "año", "Søren", "½ cup", "crème"];
    for (number, text) in texts.iter().enumerate() {
        save_document(&env, number.to_string(), encoding_rs::WINDOWS_1252.encode(text).0);
    }
    assert_eq!(collect_field(&run_poll(&env), "text"), texts);
}

#[test]
fn content_decides_the_type_and_the_name_never_does() {
    let env = create_folder_environment("");
    let texts = [
        "a,b\n1,2",
        "BMW sales rose",
        "MZ is a code",
        "<!-- toc -->\n# Notes\n\n    Vec<T> grows",
        "{\"a\": 1}",
        "<?xml version=\"1.0\"?><a b=\"c\"/>",
        "#!/bin/sh\nls",
    ];
    for (number, text) in texts.iter().enumerate() {
        save_document(&env, format!("{number}.exe"), text);
    }
    save_document(&env, "program.txt", fs::read("/bin/sh").unwrap());
    save_document(&env, "tar.md", env.build_command("tar").args(["c", "ca.pem"]).output().unwrap().stdout);
    save_document(&env, "gzip.csv", env.build_command("gzip").args(["-c", "ca.pem"]).output().unwrap().stdout);
    save_document(&env, "disk.json", [&[0; 0x8000][..], b"\x01CD001\x01", &[0; 2048]].concat());
    save_document(&env, "tail.txt", ["text\n".repeat(20_000).as_bytes(), b"\0\x01\x02"].concat());
    save_document(&env, "empty.txt", "");
    let huge = File::options().write(true).open(save_document(&env, "huge.txt", "text\n".repeat(20_000))).unwrap();
    huge.set_len(1 << 36).unwrap();
    drop(huge);
    assert_eq!(collect_field(&run_poll(&env), "text"), texts);
    for (path, reason) in [
        ("program.txt", "an executable (elf)"),
        ("tar.md", "an archive (tar)"),
        ("gzip.csv", "an archive (gz)"),
        ("disk.json", "a disk image (iso)"),
        ("empty.txt", "empty"),
        ("huge.txt", "too large: over 64 MiB"),
    ] {
        assert_eq!(get_document_status(&env, path), format!("rejected: {reason}"));
    }
    assert!(get_document_status(&env, "tail.txt").starts_with("rejected: binary data"));
}

#[test]
fn a_page_loses_its_scripts_styles_and_markup() {
    let env = create_folder_environment("");
    let page = "<!DOCTYPE html><TITLE>Fish &amp; chips</TITLE><style>p { color: red }</style>
        <script>if (a < b) document.write('<p>hidden</p>')</script><!-- a comment -->
        <h1 onclick='x()'>Caf&eacute;\n  <b>me</b>nu</h1><template><p>unused</p></template>
        <table><tr><td>cod<td>9</table><pre>a\n  b</pre><script>never closed";
    save_document(&env, "page.txt", page);
    let found = run_poll(&env);
    assert_eq!(collect_field(&found, "title"), ["Fish & chips"]);
    assert_eq!(collect_field(&found, "text"), ["Café menu\ncod 9\na\n  b"]);
}

/// A one-page PDF with this deflated content stream.
fn pdf(deflated: &[u8]) -> Vec<u8> {
    let page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>";
    let stream = format!("<</Filter/FlateDecode/Length {}>>stream\n", deflated.len());
    let objects: [&[u8]; 5] = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        page.as_bytes(),
        &[stream.as_bytes(), deflated, b"\nendstream"].concat(),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ];
    let (mut file, mut table) = (b"%PDF-1.4\n".to_vec(), String::from("xref\n0 6\n0000000000 65535 f \n"));
    for (number, object) in (1..).zip(objects) {
        table += &format!("{:010} 00000 n \n", file.len());
        file.extend([format!("{number} 0 obj\n").as_bytes(), object, b"\nendobj\n"].concat());
    }
    file.extend(format!("{table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n{}\n%%EOF\n", file.len()).bytes());
    file
}

/// Deflates `chunk` once, and repeats the result.
fn deflate(chunk: &[u8], times: usize) -> Vec<u8> {
    let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
    encoder.write_all(chunk).unwrap();
    if times == 1 {
        return encoder.finish().unwrap();
    }
    encoder.flush().unwrap();
    let (header, blocks) = encoder.get_ref().split_at(2);
    [header, &blocks.repeat(times)].concat()
}

/// Limit: parsing a PDF; its text
#[test]
fn only_so_much_of_a_pdf_s_text_is_taken() {
    // Each of these bytes is a euro sign, which takes three in UTF-8.
    let line = [b"BT /F 12 Tf (", &[0x80; 60_000][..], b") Tj ET "].concat();
    let text =
        TestEnvironment::new().run_muse_with_input(["extract"], pdf(&deflate(&line, 100))).assert_success().stdout;
    assert!(((16 << 20) - 3..=16 << 20).contains(&text.len()), "{}", text.len());
}

/// Limit: parsing a PDF; its text
#[test]
fn a_pdf_gives_its_text_and_a_bad_one_stops_nothing() {
    let mut env = create_folder_environment("");
    // The parser's own limit is the one to stop it.
    env.memory_mib = 16 << 10;
    let good = pdf(&deflate(b"BT /F 12 Tf 72 700 Td (Caf\xe9 revenue rose) Tj ET", 1));
    save_document(&env, "cut.pdf", &good[..good.len() / 2]);
    save_document(&env, "good.bin", good);
    save_document(&env, "scan.pdf", pdf(&deflate(b"0 0 9 9 re f", 1)));
    save_document(&env, "bomb.pdf", pdf(&deflate(&b"0 0 m ".repeat(200_000), 100)));
    assert_eq!(collect_field(&run_poll(&env), "text"), ["Café revenue rose"]);
    assert!(get_document_status(&env, "cut.pdf").starts_with("failed: the PDF is damaged"));
    assert_eq!(get_document_status(&env, "scan.pdf"), "rejected: holds no text");
    assert_eq!(get_document_status(&env, "bomb.pdf"), "failed: the PDF needs over 1024 MiB of memory or 30 s to parse");
}

#[test]
fn health_is_gap_while_a_document_is_damaged() {
    let env = create_folder_environment("");
    for (content, expected_health) in [("%PDF-1.7\ndamaged", "gap"), ("repaired", "ok")] {
        save_document(&env, "report.pdf", content);
        run_poll(&env);
        assert_eq!(get_status(&env, "papers")["health"], expected_health);
    }
}
