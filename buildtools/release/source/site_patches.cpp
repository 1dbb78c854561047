#include "buildtools/release/source/site_patches.hpp"

#include "buildtools/release/source/folder_tree.hpp"
#include "buildtools/release/source/unpack.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {

void applySitePatches(Selection& selection, const BuildEnvironment& environment) {
  const fs::path top = environment.folder() / "patched";
  Unpacker unpacker(top);
  selection.tree->visit([&](const Entry& entry, const Content& content) { unpacker.add(entry, content); });

  const fs::path folder = top / kSourcePatchFolder;
  std::string applied = fs::exists(folder / "applied") ? withUnixLines(readFile(folder / "applied")) : "";
  for (const auto& [name, level] : selection.project.series.patches) {
    if (!fs::exists(folder / name)) {
      throw Error("the source patch {} does not ship; commit it, and see that it is not export-ignored", name);
    }
    const Arguments patch = {"patch",           level,
                             "--batch",         "--forward",
                             "--fuzz=0",        "--no-backup-if-mismatch",
                             "--reject-file=-", "--input=" + (kSourcePatchFolder + name)};
    if (const Outcome trial = capture(environment.command(patch, top)); trial.status != 0) {
      throw Error("the source patch {} does not apply; refresh it, or take it out of {}series:\n{}", name,
                  kSourcePatchFolder, trim(trial.output + trial.errors));
    }
    applied += name + "\n";
  }
  for (const char* name : {"applied", "series"}) {
    fs::remove(folder / name);  // it may be a link
  }
  writeFile(folder / "applied", applied);
  writeFile(folder / "series", "# The patches that `applied` lists are in this tree already. Further ones go here.\n");
  selection.tree = std::make_unique<FolderTree>(top);
}

}  // namespace berth::release
