//! Recognizes dependency and build directories.

use std::path::Path;

/// Entries that a tool writes into a directory that it generates, whatever that directory is called.
pub(super) const MARKERS: [&str; 5] = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt", "meson-private"];

const GRADLE_MANIFESTS: &[&str] = &["../build.gradle", "../build.gradle.kts", "../settings.gradle.kts"];

/// Whether a package manager or build tool generated `directory`. An ambiguous name needs a marker or a manifest.
pub fn is_generated_directory(directory: &Path) -> bool {
    has_generated_name(directory) || contains_marker(directory)
}

pub(super) fn contains_marker(directory: &Path) -> bool {
    MARKERS.iter().any(|marker| directory.join(marker).exists())
}

pub(super) fn has_generated_name(directory: &Path) -> bool {
    let evidence: &[&str] = match directory.file_name().and_then(|name| name.to_str()).unwrap_or_default() {
        "node_modules" | "bower_components" | "site-packages" | ".pnpm-store" => return true,
        "target" => &["../Cargo.toml", "../pom.xml", "../build.sbt"],
        "vendor" => &["modules.txt", "autoload.php"],
        "build" | ".gradle" => GRADLE_MANIFESTS,
        "bundle" => &["../../Gemfile"],
        "providers" => &["../../.terraform.lock.hcl"],
        ".next" | ".nuxt" | ".svelte-kit" | ".angular" | ".turbo" | ".parcel-cache" => &["../package.json"],
        "_build" | "deps" => &["../mix.exs"],
        "obj" => &["project.assets.json"],
        "Pods" => &["../Podfile"],
        ".build" => &["../Package.swift"],
        ".dart_tool" => &["../pubspec.yaml"],
        _ => &[],
    };
    evidence.iter().any(|path| directory.join(path).exists())
}
