#include "buildtools/release/site/changes.hpp"

#include <fcntl.h>
#include <re2/re2.h>

#include <algorithm>

#include "buildtools/patch/format/patch_file.hpp"
#include "buildtools/release/sign/signed_files.hpp"
#include "buildtools/release/site/repositories.hpp"
#include "common/error.hpp"

namespace berth::release {

std::string requirePlain(const std::string& word, std::string_view what) {
  if (!RE2::FullMatch(word, R"(\w[\w.+~-]*)")) {
    throw Error("{} has to be letters, digits and _ . + ~ -, not '{}'", what, printable(word));
  }
  return word;
}

namespace {

PublishedFile describe(const fs::path& file, const std::string& kind, const std::string& sum) {
  return {file.filename(), kind, fs::file_size(file), sum};
}

PublishedBuild describe(const SignedFiles& files, const Recorded& record,
                        const std::optional<std::string>& distribution) {
  PublishedBuild build{.architecture = record.architecture};
  std::string platform = "source";
  if (!record.distribution.empty()) {
    build.distribution = requirePlain(distribution.value_or(record.distribution), "a distribution's name");
    platform = build.distribution + "-" + requirePlain(record.architecture, "an architecture");
  }
  build.folder = fmt::format("releases/{}/{}", requirePlain(record.version.text(), "a version"), platform);
  for (const Recorded::File& file : record.files) {
    if (!files.sums.contains(file.name)) {
      throw Error("{} lacks {}; publish a build's own output folder", files.folder.native(), file.name);
    }
    build.files.push_back(describe(files.folder / file.name, file.kind, files.sums.at(file.name)));
    build.files.back().content = file.kind == "spdx" ? "" : file.sha256;
  }
  build.files.push_back(describe(record.path, "manifest", files.sums.at(record.path.filename())));
  for (const fs::path& list : {files.folder / kChecksumList, files.folder / kChecksumSignature}) {
    build.files.push_back(describe(list, "sums", sha256OfFile(list)));
  }
  return build;
}

// Another platform's build may have other packages under the same names, but no other tarball.
void requireSameBytes(const PublishedRelease& release, const PublishedBuild& build) {
  std::vector<std::string> different;
  for (const PublishedBuild& earlier : release.builds) {
    const bool isSamePlace = earlier.folder == build.folder;
    for (const PublishedFile& file : build.files) {
      const auto old = std::ranges::find(earlier.files, file.name, &PublishedFile::name);
      if (old == earlier.files.end() ? isSamePlace
                                     : (isSamePlace || file.kind == "tar") && old->content != file.content) {
        different.push_back(file.name + (old == earlier.files.end() ? " is new" : " differs"));
      }
    }
  }
  if (!different.empty()) {
    throw Error(
        "{} is published already, with other bytes, and is never replaced:\n{}Make a new release, as with `berth-build "
        "bump rebuild`.",
        release.asVersion().text(), indentedList(different));
  }
}

// By its commit, by the tarball that it was built from, or by the one that it made.
bool hasSameSource(const PublishedRelease& release, const Recorded& record) {
  if (record.commit && !release.commit.empty()) {
    return record.commit == release.commit;
  }
  std::set<std::string> known = {release.sourceTarball};
  for (const PublishedBuild& build : release.builds) {
    for (const PublishedFile& file : build.files) {
      if (file.kind == "tar") {
        known.insert(file.sha256);
      }
    }
  }
  return (record.sourceTarball && known.contains(*record.sourceTarball)) ||
         std::ranges::any_of(record.files, [&](const Recorded::File& file) { return known.contains(file.sha256); });
}

// The copy is what is checked, so a build that runs meanwhile cannot slip in other bytes.
void copyChecked(const fs::path& from, const fs::path& to, const std::string& sum) {
  fs::create_directories(to.parent_path());
  fs::copy_file(from, to);
  if (sha256OfFile(to) != sum) {
    throw Error("{} is not the file that was checked, or that was published before; give the folder as it was built",
                from.native());
  }
}

}  // namespace

Changes::Changes(const Site& site, std::string signer, const fs::path& scratch)
    : site_(site),
      signer_(std::move(signer)),
      scratch_(scratch),
      keyring_(scratch, std::nullopt),
      catalogue_(site.catalogue()) {
  if (!catalogue_.key.empty() && catalogue_.key != signer_) {
    throw Error("the site is signed with key {}, which its readers trust; sign with that, or start another site",
                catalogue_.key);
  }
}

void Changes::requireSigner(const std::string& signer, const fs::path& input) const {
  if (signer != signer_) {
    throw Error("{} is signed with key {}, and not with the site's key {}; make it again with that", input.native(),
                signer, signer_);
  }
}

void Changes::requireProject(const std::string& name, const fs::path& input) {
  if (catalogue_.name.empty()) {
    catalogue_.name = requirePlain(name, "the project's name");
  } else if (toLower(catalogue_.name) != toLower(name)) {
    throw Error("the site is for {}, and {} is of {}; name another site", catalogue_.name, input.native(), name);
  }
}

void Changes::stage(const fs::path& folder, const PublishedBuild& build) {
  for (const PublishedFile& file : build.files) {
    copyChecked(folder / file.name, site_.newFiles() / build.folder / file.name, file.sha256);
  }
  added_.push_back(build.folder);
}

// Of these files of a folder on the site, those that are not there with their sums, nor on their way from an earlier
// input.
SumsByName Changes::lostAmong(const std::string& folder, SumsByName files) const {
  const Destination& there = site_.destination();
  const auto pathOf = [&](const std::string& name) { return folder + "/" + name; };
  Arguments present;
  for (const std::string& name : there.list(folder)) {
    if (files.contains(name)) {
      present.push_back(there.at(pathOf(name)));
    }
  }
  const std::vector<std::string> lines =
      split(present.empty() ? "" : there.run(Arguments{"sha256sum", "--zero"} + present), '\0');
  std::erase_if(files, [&](const auto& file) {
    const std::string path = pathOf(file.first);
    return std::ranges::contains(lines, file.second + "  " + there.at(path)) || fs::exists(site_.newFiles() / path);
  });
  return files;
}

// Files that the site has lost or damaged come back, if these are the very ones. The others are not touched.
std::string Changes::mend(const fs::path& folder, const PublishedBuild& published, const std::string& title) {
  SumsByName files;
  for (const PublishedFile& file : published.files) {
    files.emplace(file.name, file.sha256);
  }
  const SumsByName lost = lostAmong(published.folder, files);
  for (const auto& [name, sum] : lost) {
    added_.push_back(published.folder + "/" + name);
    copyChecked(folder / name, site_.newFiles() / added_.back(), sum);
  }
  return fmt::format("{} {}, in {}", title, lost.empty() ? "is published already" : "has its lost files back",
                     published.folder);
}

void Changes::stage(const fs::path& file, const PublishedPatch& entry, const std::string& readme) {
  copyChecked(file, site_.newFiles() / entry.path(), entry.file.sha256);
  writeFile(site_.newFiles() / entry.readmePath(), readme);
  added_.insert(added_.end(), {entry.path(), entry.readmePath()});
}

std::string Changes::mend(const fs::path& file, const PublishedPatch& published, const std::string& readme) {
  const fs::path readmePath = published.readmePath();
  if (lostAmong(readmePath.parent_path(),
                {{published.file.name, published.file.sha256}, {readmePath.filename(), sha256(readme)}})
          .empty()) {
    return fmt::format("Build {} is published already, as {}", published.build, published.path());
  }
  stage(file, published, readme);
  return fmt::format("Build {} has its lost files back, as {}", published.build, published.path());
}

std::string Changes::addBuild(const fs::path& folder, const std::optional<std::string>& distribution, const Log& log) {
  const SignedFiles files = SignedFiles::verify(folder, keyring_);
  requireSigner(files.signer, folder);
  const std::vector<Recorded> records = files.builds();
  if (records.size() != 1) {
    throw Error("{} lists {} builds; publish one build's own output folder", (folder / kChecksumList).native(),
                records.size());
  }
  const Recorded& record = records.front();
  record.requireOwnName();
  requireProject(record.name, folder);
  PublishedBuild build = describe(files, record, distribution);

  std::vector<PublishedRelease>& releases = catalogue_.releases;
  auto release = std::ranges::find_if(
      releases, [&](const PublishedRelease& other) { return other.asVersion() <= record.version; });
  if (release == releases.end() || release->asVersion() != record.version) {
    release = releases.insert(release, {record.version.number, record.version.release, record.commit.value_or(""),
                                        record.sourceTarball.value_or(""), record.time, record.news});
  }
  const std::string title = record.version.text();
  if (!release->withdrawn.empty()) {
    throw Error("{} was withdrawn, and a version is used only once; make a new release", title);
  }
  requireSameBytes(*release, build);
  if (release->asVersion().text() != title || (!release->builds.empty() && !hasSameSource(*release, record))) {
    throw Error(
        "{} is published already, from {}; build from that or from its published tarball, or make a new release",
        release->asVersion().text(), release->commit.empty() ? "another tarball" : "commit " + release->commit);
  }
  if (const auto same = std::ranges::find(release->builds, build.folder, &PublishedBuild::folder);
      same != release->builds.end()) {
    return mend(folder, *same, title);
  }

  stage(folder, build);
  indexBuild(build, site_.newFiles(), site_.newEdition(), log);
  release->builds.push_back(std::move(build));
  return fmt::format("{} is in {}/, and for good in {}", title, catalogue_.placeOf(*release), added_.back());
}

std::string Changes::addPatch(const fs::path& file) {
  const std::string sum = sha256OfFile(file);
  const patch::Patch patch =
      patch::Patch::read(File(file, O_RDONLY), [&](const std::string& text, const std::string& signature) {
        writeFile(scratch_ / "manifest", text);
        writeFile(scratch_ / "manifest.asc", signature);
        requireSigner(keyring_.signerOf(scratch_ / "manifest", file), file);
      });
  const patch::Manifest& manifest = patch.manifest;
  // A patch made from packages with no product file has the shortest package's name, and one made from trees may have
  // none.
  if (catalogue_.name.empty() || manifest.identified) {
    requireProject(manifest.product.name, file);
  }
  requirePlain(file.filename(), "a patch's file name");
  const PublishedPatch entry{manifest.fix.build,
                             manifest.fix.fixes,
                             manifest.fix.abstract,
                             manifest.product.version,
                             manifest.product.architecture,
                             manifest.full,
                             describe(file, "patch", sum)};
  for (const PublishedPatch& earlier : catalogue_.patches) {
    if (earlier.build != entry.build) {
      continue;
    }
    if (!earlier.withdrawn.empty()) {
      throw Error("build {} was withdrawn, and a number is used only once; give the fix a new one", entry.build);
    }
    if (earlier.file.sha256 == sum) {
      return mend(file, earlier, patch.readme);
    }
    if (earlier.path() == entry.path() || std::tie(earlier.version, earlier.architecture, earlier.full) ==
                                              std::tie(entry.version, entry.architecture, entry.full)) {
      throw Error(
          "build {} is published already as {}, with other bytes, and is never replaced; give the fix a new number",
          entry.build, earlier.path());
    }
  }
  stage(file, entry, patch.readme);
  catalogue_.patches.insert(catalogue_.patches.begin(), entry);
  return fmt::format("Build {} is in {}", entry.build, entry.path());
}

std::string Changes::withdraw(const std::string& what, const std::string& reason) {
  std::set<std::string> found;
  const auto mark = [&](std::string& withdrawn) {
    if (!reason.empty() || withdrawn.empty()) {
      withdrawn = reason.empty() ? "withdrawn by its maintainers" : reason;
    }
  };
  std::vector<std::string> known;
  for (PublishedRelease& release : catalogue_.releases) {
    known.push_back(release.asVersion().text());
    if (what == known.back() || (what == release.version && release.channel() == "stable")) {
      mark(release.withdrawn);
      found.insert(known.back());
    }
  }
  for (PublishedPatch& patch : catalogue_.patches) {
    known.push_back(patch.build);
    if (what == patch.build) {
      mark(patch.withdrawn);
      found.insert("Build " + what);
    }
  }
  if (found.size() > 1) {
    throw Error("'{}' could be any of these; name one:\n{}", what, indentedList({found.begin(), found.end()}));
  }
  if (found.empty()) {
    throw Error("the site has no version or patch '{}'; it has:\n{}", printable(what), indentedList(known));
  }
  return fmt::format("{} is withdrawn from the indexes; its files keep their URLs", *found.begin());
}

void Changes::setUrl(std::string url) {
  url.erase(url.find_last_not_of('/') + 1);
  if (!RE2::FullMatch(url, R"((https?|file|ftp)://[\w.~:/%+,=\[\]-]+)")) {
    throw Error("'{}' is no plain URL; give one such as https://example.org/downloads", printable(url));
  }
  catalogue_.url = url;
}

}  // namespace berth::release
