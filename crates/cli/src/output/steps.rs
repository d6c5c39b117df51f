//! `plan --out DIR`

use std::{fs, io, path::Path};

use shardroute::{ErrorKind, Result, Topology};
use shardroute_core::text::quote;

use super::json;

/// Writes `step-1.json` and so on, numbered so that they sort in order. Gives their names, in words.
///
/// It overwrites nothing and refuses a folder that has other steps, since clients may be reading those.
pub fn save(folder: &Path, steps: &[Topology]) -> Result<String> {
    let refuse = |problem: String| {
        ErrorKind::InvalidArgument.error(format!("{} {problem}", quote(&folder.to_string_lossy()))).at("--out")
    };
    let unwritable = |error: io::Error| refuse(format!("cannot be written: {error}"));
    let width = steps.len().to_string().len();
    let mut files = Vec::new();
    for (number, topology) in (1..).zip(steps) {
        let mut document = Vec::new();
        json::document(&mut document, topology).map_err(unwritable)?;
        files.push((format!("step-{number:0width$}.json"), document));
    }

    fs::create_dir_all(folder).map_err(unwritable)?;
    for entry in fs::read_dir(folder).map_err(unwritable)? {
        let path = entry.map_err(unwritable)?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_ours =
            || files.iter().any(|(ours, document)| *ours == name && fs::read(&path).is_ok_and(|old| old == *document));
        if name.starts_with("step-") && name.ends_with(".json") && !is_ours() {
            return Err(refuse(format!(
                "has {} from another plan; expected a folder with no other steps",
                quote(&name)
            )));
        }
    }
    for (name, document) in files.iter().filter(|(name, _)| !folder.join(name).exists()) {
        fs::write(folder.join(name), document).map_err(unwritable)?;
    }
    let [first, last] = [0, files.len() - 1].map(|index| quote(&folder.join(&files[index].0).to_string_lossy()));
    Ok(if first == last { first } else { format!("{first} to {last}") })
}
