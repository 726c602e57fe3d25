//! The build script: lists the catalogue's files, so that a new kind needs no Rust.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

const KINDS: &str = "src/catalog/kinds";
const AWS_OPERATIONS: &str = "src/catalog/aws/operations.tsv";
/// In a directory of kinds, the text that is prepended to each of them.
const SHARED: &str = "_shared.toml";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={KINDS}");
    let mut entries = Vec::new();
    list_kinds(&Path::new(KINDS).canonicalize()?, &mut entries)?;
    entries.sort();
    write_array("kinds.rs", &entries)?;
    println!("cargo::rerun-if-changed={AWS_OPERATIONS}");
    write_array("aws_sections.rs", &list_aws_sections(&fs::read_to_string(AWS_OPERATIONS)?))
}

fn write_array(file_name: &str, entries: &[String]) -> io::Result<()> {
    let path = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it")).join(file_name);
    fs::write(path, format!("[{}]", entries.join(", ")))
}

/// Each service's name and the byte range of its rows, so that using one service reads no other.
fn list_aws_sections(table: &str) -> Vec<String> {
    let sections = table.split("\n=\t").skip(1).filter_map(|section| section.split_once('\n'));
    let format_entry = |(name, rows): (&str, &str)| {
        let start = rows.as_ptr().addr() - table.as_ptr().addr();
        format!("({:?}, {start}..{})", name.trim_end(), start + rows.len())
    };
    sections.map(format_entry).collect()
}

fn list_kinds(directory: &Path, entries: &mut Vec<String>) -> io::Result<()> {
    let shared = directory.join(SHARED);
    let start = if shared.exists() { fs::read_to_string(&shared)? } else { String::new() };
    for entry in directory.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            list_kinds(&path, entries)?;
        } else if path != shared && path.extension().is_some_and(|extension| extension == "toml") {
            let (name, text) = (path.file_stem().unwrap_or_default(), start.clone() + &fs::read_to_string(&path)?);
            entries.push(format!("({name:?}, {text:?})"));
        }
    }
    Ok(())
}
