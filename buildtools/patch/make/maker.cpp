#include "buildtools/patch/make/maker.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "buildtools/delta/delta.hpp"
#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/format/program_facts.hpp"
#include "buildtools/patch/make/readme.hpp"
#include "buildtools/patch/tree/tree.hpp"
#include "common/error.hpp"
#include "common/install_tree.hpp"
#include "common/interrupt.hpp"
#include "common/mapped_file.hpp"
#include "common/parallel.hpp"
#include "common/sha256.hpp"
#include "common/status_line.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

Node nodeAt(const Edition& edition, const std::string& path) {
  const auto found = edition.items.find(path);
  return found == edition.items.end() ? Node() : found->second.node;
}

// Empty for all but a file.
std::string startOf(const Edition& edition, const std::string& path) {
  std::string start(nodeAt(edition, path).content.kind == Kind::kFile ? size_t{32} << 10 : 0, '\0');
  start.resize(start.empty() ? 0 : File(edition.items.at(path).bytes, O_RDONLY).read(start).size());
  return start;
}

bool holdsPrivateKey(std::string_view start) {
  return !start.contains('\0') && std::ranges::any_of(splitLines(start), [](const Line& line) {
    return line.text.starts_with("-----BEGIN ") && line.text.contains("PRIVATE KEY");
  });
}

// A program is the product's wherever it lies: LSF keeps its daemons in etc.
bool isSites(const std::string& path, const Edition& from, const Edition& to, const FixFile& description) {
  const std::string before = startOf(from, path);
  const std::string after = startOf(to, path);
  const bool isProgram = before.starts_with("\177ELF") || after.starts_with("\177ELF");
  const bool looksSo = from.configuration.contains(path) || to.configuration.contains(path) ||
                       holdsPrivateKey(before) || holdsPrivateKey(after) || (isSitePath(path) && !isProgram);
  return (looksSo && !matchesAny(path, description.include)) ||
         std::ranges::contains(description.fix.settings, path, &Setting::file);
}

// Two patches for one release would both change it, and so conflict.
bool isFixList(const std::string& path, const Edition& edition) {
  return nameOf(path) == kFixList && edition.items.contains(pathIn(parentOf(path), "product.json"));
}

// A host may have only some of the packages. Documents do not tell which, since an install can leave them out.
void notePackages(Manifest& manifest, const Edition& from, const Edition& to) {
  for (const auto& [path, item] : from.items) {
    if (item.packages.size() == 1 && item.node.content.isFileOrLink() && nodeAt(to, path).content.exists() &&
        !from.configuration.contains(path) &&
        !matchesAny("/" + path, {"*/doc/*", "*/man/*", "*/info/*", "*/locale/*"})) {
      // One with the product's name in it is the least likely to be another product's.
      std::string& witness = manifest.witnesses.try_emplace(*item.packages.begin(), path).first->second;
      witness = !witness.contains(from.product.name) && path.contains(from.product.name) ? path : witness;
    }
  }
  if (manifest.witnesses.size() < 2) {
    manifest.witnesses.clear();
  }
  for (Change& change : manifest.changes) {
    for (const Edition* edition : {&from, &to}) {
      if (const auto item = edition->items.find(change.path); item != edition->items.end()) {
        change.packages.insert(item->second.packages.begin(), item->second.packages.end());
      }
    }
    if (!std::ranges::all_of(change.packages,
                             [&](const std::string& name) { return manifest.witnesses.contains(name); })) {
      change.packages.clear();
    }
  }
}

// Every mode differs between two trees that were made under different umasks.
void requireSameUmask(const Edition& from, const Edition& to) {
  size_t common = 0;
  size_t different = 0;
  for (const auto& [path, item] : from.items) {
    if (const Node after = nodeAt(to, path);
        after.content.kind == item.node.content.kind && after.content.kind != Kind::kLink) {
      ++common;
      different += ((after.mode ^ item.node.mode) & 0777) != 0 && ((after.mode ^ item.node.mode) & 0700) == 0 ? 1U : 0U;
    }
  }
  if (common >= 4 && 10 * different >= 9 * common) {
    throw Error("nearly every mode differs between --from and --to; make both under the same umask");
  }
}

// What the new programs wrote, the old ones have to read: during a rollout, and after a rollback.
void requireSameFormats(const Product& from, const Product& to) {
  for (const auto& [name, format] : from.formats) {
    if (const auto found = to.formats.find(name); found != to.formats.end() && found->second != format) {
      throw Error(
          "the format of the {} goes from {} to {}, so a rollback could not keep what happened meanwhile; leave that "
          "change out of the fix, or ship it as a release",
          printable(name), printable(format), printable(found->second));
    }
  }
}

void findChanges(const Edition& from, const Edition& to, const FixFile& description, Draft& draft) {
  std::set<std::string, std::greater<>> paths;  // what is in a folder comes before it
  for (const Edition* edition : {&from, &to}) {
    for (const auto& entry : edition->items) {
      paths.insert(entry.first);
    }
  }
  std::vector<Change>& changes = draft.patch.manifest.changes;
  std::set<std::string> neededFolders;
  for (const std::string& path : paths) {
    Change change{path, nodeAt(from, path), nodeAt(to, path)};
    if (change.before == change.after || isStatePath(path) || isFixList(path, to) ||
        matchesAny(path, description.exclude)) {
      continue;
    }
    if (!neededFolders.contains(path) && isSites(path, from, to, description)) {
      draft.leftOut.insert(path);
    } else if (change.before.content.kind == Kind::kOther || change.after.content.kind == Kind::kOther) {
      throw Error("{} is a device, pipe or socket; remove it, or list it under `exclude`", printable(path));
    } else {
      neededFolders.insert(parentOf(path));
      changes.push_back(std::move(change));
    }
  }
  std::ranges::reverse(changes);
  if (changes.size() > kChangeLimit) {
    throw Error("{} files differ, and the limit for one patch is {}", changes.size(), kChangeLimit);
  }
}

// A patch cannot reach beyond the prefix, so a description that counts on it is refused.
void noteOutside(const Edition& from, const Edition& to, const FixFile& description, Draft& draft) {
  std::vector<std::string> idlePatterns = description.include;
  std::erase_if(idlePatterns, [&](const std::string& pattern) {
    const auto fits = [&](const auto& entry) { return matchesAny(entry.first, {pattern}); };
    return std::ranges::any_of(from.items, fits) || std::ranges::any_of(to.items, fits);
  });
  for (const auto& [one, other] : {std::pair(&from, &to), std::pair(&to, &from)}) {
    for (const auto& [path, node] : one->outside) {
      // Berth's settings go in the tree's own file, which a berth.conf elsewhere can include.
      const bool wantsSettings = !(one->product.isBerth() && path == kTreeSettingsFile) &&
                                 std::ranges::contains(description.fix.settings, path, &Setting::file);
      if (!one->items.contains(path) && (matchesAny(path, idlePatterns) || wantsSettings)) {
        throw Error("/{} lies outside {}, so a patch cannot change it; say in `description` what to edit by hand",
                    printable(path), printable(one->product.prefix));
      }
      if (const auto found = other->outside.find(path);
          (found == other->outside.end() || found->second != node) && !matchesAny(path, description.exclude)) {
        draft.outside.insert("/" + path);
      }
    }
  }
}

// A site's own files count only where the patch carries them.
std::string hashOf(const Edition& edition, const Draft& draft) {
  Sha256 hash;
  for (const auto& [path, item] : edition.items) {
    if (!draft.leftOut.contains(path) && !isFixList(path, edition) &&
        (!isSitePath(path) || draft.patch.manifest.find(path) != nullptr)) {
      hash.add(fmt::format("{} {} {:o}\n", escape(path), escape(item.node.content.identity), item.node.mode));
    }
  }
  return hash.finish();
}

// libfoo.so.1.2 and libfoo.so.1.3 give the same.
std::string withoutNumbers(std::string_view path) {
  std::string text(path);
  std::erase_if(text, [](char c) { return (c >= '0' && c <= '9') || c == '.'; });
  return text;
}

// Each new file is another name of a file, or is made from the old one that is most like it.
void chooseSources(Manifest& manifest, const Edition& to) {
  std::map<std::string, std::string> nameOfFile;
  for (const auto& [path, item] : to.items) {
    if (item.node.content.kind == Kind::kFile && manifest.find(path) == nullptr && !isSitePath(path)) {
      nameOfFile.try_emplace(item.identity, path);
    }
  }
  const auto likenesses = [](const std::string& path, const Content& content) {
    return std::array{"=" + content.identity, "/" + withoutNumbers(path), ":" + std::string(nameOf(path))};
  };
  std::map<std::string, std::string> removed;
  for (const Change& change : manifest.changes) {
    if (change.before.content.kind == Kind::kFile && change.after.content.kind != Kind::kFile) {
      for (const std::string& likeness : likenesses(change.path, change.before.content)) {
        removed.try_emplace(likeness, change.path);
      }
    }
  }
  for (Change& change : manifest.changes) {
    if (change.after.content.kind != Kind::kFile) {
      continue;
    }
    if (const auto [first, isNew] = nameOfFile.try_emplace(to.items.at(change.path).identity, change.path); !isNew) {
      change.linkedTo = first->second;
    } else if (!manifest.full) {
      const auto wanted = likenesses(change.path, change.after.content);
      const auto* const like =
          std::ranges::find_if(wanted, [&](const std::string& likeness) { return removed.contains(likeness); });
      change.source = like != wanted.end() && manifest.find(removed.at(*like))->packages == change.packages
                          ? removed.at(*like)
                          : "";
      change.source = change.before.content.kind == Kind::kFile ? change.path : change.source;
    }
  }
}

// Firmware and the like can be for other machines, so the architecture is that of most programs.
void noteHostNeeds(Manifest& manifest, const std::vector<ProgramFacts>& programs, const Edition& to) {
  std::map<std::string, size_t> counts;
  for (const ProgramFacts& program : programs) {
    counts[program.architecture] += program.architecture.empty() ? 0U : 1U;
  }
  std::string& architecture = manifest.product.architecture;
  if (architecture.empty() && !counts.empty()) {
    architecture = std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
  }
  for (const ProgramFacts& program : programs) {
    if (!manifest.full || program.architecture != architecture) {
      continue;
    }
    for (const auto& [library, versions] : program.needed) {
      manifest.libraries[library].insert(versions.begin(), versions.end());
    }
  }
  for (const auto& entry : to.items) {
    manifest.libraries.erase(std::string(nameOf(entry.first)));
  }
}

void makePayload(Patch& patch, const Edition& from, const Edition& to, unsigned threads) {
  std::vector<Change>& changes = patch.manifest.changes;
  std::vector<std::string> deltas(changes.size());
  std::vector<ProgramFacts> programs(changes.size());
  const auto sizeOf = [&](size_t i) { return std::max(changes[i].before.content.size, changes[i].after.content.size); };
  Activity activity("Making deltas", changes.size());
  forEachBySize(changes.size(), threads, sizeOf, [&](size_t i) {
    throwIfInterrupted();
    activity.advance();
    Change& change = changes[i];
    if (change.after.content.kind != Kind::kFile || !change.linkedTo.empty()) {
      return;
    }
    try {
      const auto map = [](const Edition::Item& item) {
        MappedFile file(item.bytes);
        if (Content::ofFile(file.bytes()) != item.node.content) {
          throw Error("it changed while it was being read");
        }
        return file;
      };
      const MappedFile wanted = map(to.items.at(change.path));
      deltas[i] = change.source.empty() ? delta::packWhole(wanted.bytes())
                                        : delta::makeDelta(map(from.items.at(change.source)).bytes(), wanted.bytes());
      change.deltaSize = deltas[i].size();
      programs[i] = ProgramFacts::of(wanted.bytes());
    } catch (const Error& error) {
      throw Error("cannot ship {}: {}", printable(change.path), error.what());
    }
  });
  patch.payload.reserve(patch.manifest.payloadSize());
  for (std::string& delta : deltas) {
    patch.payload += std::exchange(delta, {});
  }
  noteHostNeeds(patch.manifest, programs, to);
}

}  // namespace

std::vector<std::string> Draft::omissions() const {
  std::vector<std::string> paragraphs;
  if (!leftOut.empty()) {
    paragraphs.push_back(fmt::format(
        "these differ, but are a site's own, and so are left out; `include` in the fix description overrides that:\n{}",
        indentedList({leftOut.begin(), leftOut.end()})));
  }
  if (!outside.empty()) {
    paragraphs.push_back(
        fmt::format("these differ, but lie outside {}, and so are left out; a release can change them:\n{}",
                    printable(patch.manifest.product.prefix), indentedList({outside.begin(), outside.end()})));
  }
  return paragraphs;
}

Draft makePatch(const Edition& from, const Edition& to, const FixFile& description, bool full, unsigned threads) {
  if (from.isIdentified != to.isIdentified || (from.isIdentified && from.product.name != to.product.name)) {
    throw Error("--from and --to are not the same product: their share/NAME/product.json files disagree");
  }
  if (!from.isIdentified && !from.product.name.empty() && !to.product.name.empty() &&
      from.product.prefix != to.product.prefix) {
    throw Error(
        "only one of --from and --to has all of its files in {}, so they are not the same tree; make a release instead",
        printable(std::max(from.product.prefix, to.product.prefix)));
  }
  requireSameFormats(from.product, to.product);
  Draft draft;
  Patch& patch = draft.patch;
  Manifest& manifest = patch.manifest;
  manifest = {.fix = description.fix,
              .product = to.product,
              .newVersion = to.product.version,
              .identified = from.isIdentified,
              .full = full};
  manifest.product.name = description.product.empty() ? from.product.name : description.product;
  manifest.product.version = description.version.empty() ? from.product.version : description.version;

  requireSameUmask(from, to);
  findChanges(from, to, description, draft);
  noteOutside(from, to, description, draft);
  manifest.fromHash = hashOf(from, draft);
  manifest.toHash = hashOf(to, draft);
  if (manifest.changes.empty() && manifest.fix.settings.empty()) {
    const std::string omissions = join(draft.omissions(), "");
    throw Error("there is nothing to patch: {}",
                omissions.empty() ? "--from and --to do not differ, beyond what `exclude` covers" : trim(omissions));
  }
  notePackages(manifest, from, to);
  chooseSources(manifest, to);
  makePayload(patch, from, to, threads);
  patch.readme = readmeFor(manifest);
  manifest.readmeHash = sha256(patch.readme);
  manifest.payloadHash = sha256(patch.payload);
  patch.manifestText = manifest.text();
  if (patch.manifestText.size() > kManifestLimit) {
    throw Error("the list of files is over its limit of {} MiB; split the patch", kManifestLimit >> 20);
  }
  Manifest::parse(patch.manifestText);  // holds it to what the installer accepts
  return draft;
}

}  // namespace berth::patch
