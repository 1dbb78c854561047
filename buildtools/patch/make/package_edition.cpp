#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/capability.h>

#include <algorithm>
#include <array>
#include <memory>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/make/edition.hpp"
#include "buildtools/patch/tree/tree.hpp"
#include "common/checksum_list.hpp"
#include "common/error.hpp"
#include "common/install_tree.hpp"
#include "common/interrupt.hpp"
#include "common/process.hpp"
#include "common/sha256.hpp"
#include "common/status_line.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

std::string unlessRoot(const std::string& name) { return name == "root" ? "" : name; }

std::string plainPath(std::string_view stored) {
  std::string path = tidyPath(stored);
  if (!path.empty() && !isPlainPath(path)) {
    throw Error("the path {} leads outside the package", printable(stored));
  }
  return path;
}

// Debug symbols, and what Debian's policy adds to a package, are not the product.
bool isAboutPackage(const std::string& path) {
  return matchesAny(path, {"usr/lib/debug", "usr/lib/.build-id", "usr/share/lintian",
                           "usr/share/doc/*/changelog.Debian.gz", "usr/share/doc/*/copyright"});
}

// From "cap_net_raw=ep" to the kernel's struct vfs_cap_data, revision 2.
std::string capabilityXattr(const std::string& text) {
  const std::unique_ptr<_cap_struct, decltype(&cap_free)> set(cap_from_text(text.c_str()), cap_free);
  if (!set) {
    throw Error("'{}' is not a set of capabilities", printable(text));
  }
  std::array<uint32_t, 5> words = {VFS_CAP_REVISION_2};
  for (cap_value_t capability = 0; capability < 64; ++capability) {
    const auto has = [&](cap_flag_t flag) {
      cap_flag_value_t value = CAP_CLEAR;
      cap_get_flag(set.get(), capability, flag, &value);
      return value == CAP_SET ? 1U : 0U;
    };
    words[0] |= has(CAP_EFFECTIVE);
    words.at(capability < 32 ? 1 : 3) |= has(CAP_PERMITTED) << (capability % 32);
    words.at(capability < 32 ? 2 : 4) |= has(CAP_INHERITABLE) << (capability % 32);
  }
  return {reinterpret_cast<const char*>(words.data()), sizeof words};
}

class Unpacker {
 public:
  Unpacker(Edition& edition, fs::path scratch) : edition_(edition), scratch_(std::move(scratch)) {}

  void addDeb(const fs::path& package) {
    auto [reading, writing] = File::pipe("the pipe from dpkg-deb");
    const std::vector<std::string> names =
        split(outputOf({{"dpkg-deb", "--show", "--showformat=${Package} ${Version}", package}}), ' ');
    name(names.at(0), names.at(1));
    Process tar({{"dpkg-deb", "--fsys-tarfile", package}}, {.output = &writing});
    writing.close();
    unpack(reading, names.at(0));
    reading.readBlocks([](std::string_view) {});
    if (tar.wait() != 0) {
      throw Error("dpkg-deb cannot unpack it");
    }
    for (const std::string& line : split(capture({{"dpkg-deb", "--info", package, "conffiles"}}).output, '\n')) {
      edition_.configuration.insert(plainPath(line.substr(std::min(line.find('/'), line.size()))));
    }
  }

  // An RPM's owners and capabilities are in its header, not its archive.
  void addRpm(const fs::path& package) {
    constexpr const char* kQuery =
        "%{NAME}\n%{VERSION}-%{RELEASE}\n"
        "[%{FILEUSERNAME}\t%{FILEGROUPNAME}\t-%{FILEFLAGS:fflags}\t-%|FILECAPS?{%{FILECAPS}}|\t%{FILENAMES}\n]";
    const std::vector<std::string> lines =
        split(outputOf({{"rpm", "--dbpath", scratch_ / "no-database", "--query", "--package", "--nosignature",
                         "--queryformat", kQuery, package}}),
              '\n');
    name(lines.at(0), lines.at(1));
    unpack(File(package, O_RDONLY), lines.at(0));
    for (const std::string& line : std::span(lines).subspan(2)) {
      const std::vector<std::string> fields = split(line, '\t');
      const auto item = fields.size() == 5 ? edition_.items.find(plainPath(fields[4])) : edition_.items.end();
      if (item == edition_.items.end()) {
        continue;
      }
      item->second.node.owner = unlessRoot(fields[0]);
      item->second.node.group = unlessRoot(fields[1]);
      if (fields[2].contains('c')) {
        edition_.configuration.insert(item->first);
      }
      if (fields[3].size() > 1) {
        item->second.node.xattrs["security.capability"] = capabilityXattr(fields[3].substr(1));
      }
    }
  }

 private:
  // Of several packages, the shortest name is the product's.
  void name(const std::string& package, const std::string& version) {
    if (!packages_.insert(package).second) {
      throw Error("there is another version of {} beside it; keep each release in a folder of its own", package);
    }
    if (edition_.product.name.empty() || package.size() < edition_.product.name.size()) {
      edition_.product = {package, version};
    }
  }

  void unpack(const File& input, const std::string& package) {
    const std::unique_ptr<archive, decltype(&archive_read_free)> reader(archive_read_new(), archive_read_free);
    archive_read_support_filter_all(reader.get());
    archive_read_support_format_tar(reader.get());
    archive_read_support_format_cpio(reader.get());
    const auto check = [&](int result) {
      if (result < ARCHIVE_WARN) {
        throw Error("{}", orEmpty(archive_error_string(reader.get())));
      }
      return result;
    };
    check(archive_read_open_fd(reader.get(), input.descriptor(), size_t{1} << 16));
    for (archive_entry* header = nullptr; check(archive_read_next_header(reader.get(), &header)) != ARCHIVE_EOF;) {
      throwIfInterrupted();
      const std::string path = plainPath(orEmpty(archive_entry_pathname(header)));
      if (isAboutPackage(path)) {
        continue;
      }
      Edition::Item item = itemFor(header);
      // Of the names of one file, tar gives the bytes with the first and cpio with the last.
      if (item.node.content.kind == Kind::kFile && (archive_entry_size(header) > 0 || !fs::exists(item.bytes))) {
        File file = File::create(item.bytes, 0600);
        check(archive_read_data_into_fd(reader.get(), file.descriptor()));
        file.close();
      }
      if (!path.empty()) {
        item.packages = std::move(edition_.items[path].packages);
        item.packages.insert(package);
        edition_.items[path] = std::move(item);
      }
    }
  }

  Edition::Item itemFor(archive_entry* header) {
    if (const char* original = archive_entry_hardlink(header)) {
      const auto found = edition_.items.find(plainPath(original));
      if (found == edition_.items.end()) {
        throw Error("a hard link leads to {}, which is not in the package", printable(original));
      }
      return found->second;
    }
    const Content other{Kind::kOther};
    Node node{other, archive_entry_perm(header) & 07777, unlessRoot(orEmpty(archive_entry_uname(header))),
              unlessRoot(orEmpty(archive_entry_gname(header)))};
    if (archive_entry_filetype(header) == AE_IFLNK) {
      node.content = {Kind::kLink, 0, orEmpty(archive_entry_symlink(header))};
      node.mode = 0;
    } else if (archive_entry_filetype(header) == AE_IFDIR || archive_entry_filetype(header) == AE_IFREG) {
      node.content.kind = archive_entry_filetype(header) == AE_IFDIR ? Kind::kFolder : Kind::kFile;
    }
    const std::string number = std::to_string(++count_);
    return {node, scratch_ / number, number};
  }

  Edition& edition_;
  fs::path scratch_;
  size_t count_ = 0;
  std::set<std::string> packages_;
};

// The folder in /opt that holds all of its files but the configuration. Empty if there is none.
std::string ownFolderOf(const Edition& edition) {
  std::set<std::string> folders;
  for (const auto& [path, item] : edition.items) {
    if (item.node.content.kind != Kind::kFolder && !edition.configuration.contains(path)) {
      const size_t end = path.starts_with("opt/") ? path.find('/', 4) : std::string::npos;
      folders.insert(end == std::string::npos ? "" : "/" + path.substr(0, end));
    }
  }
  return folders.size() == 1 ? *folders.begin() : "";
}

// A product with a prefix of its own is a tree of its own.
void identify(Edition& edition) {
  for (const auto& [path, item] : edition.items) {
    if (const auto product =
            Product::parse(isProductFile(path) && item.node.content.kind == Kind::kFile ? readFile(item.bytes) : "")) {
      edition.product = *product;
      edition.isIdentified = true;
    }
  }
  if (!edition.isIdentified) {
    edition.product.prefix = ownFolderOf(edition);
  }
  const std::string prefix = plainPath(edition.product.prefix);
  if (prefix.empty() || prefix == "usr") {
    return;
  }
  Edition inside{.product = edition.product, .isIdentified = edition.isIdentified};
  for (auto& [path, item] : edition.items) {
    const bool isFolder = item.node.content.kind == Kind::kFolder;
    if (path != prefix && isWithin(path, prefix)) {
      const std::string within = path.substr(prefix.size() + 1);
      if (!isFolder && isStatePath(within)) {
        throw Error("the packages have /{}, but patchinstall keeps its history in /{}; rename that folder in a release",
                    printable(path), printable(pathIn(prefix, kPatchStateFolder)));
      }
      inside.items[within] = std::move(item);
      if (edition.configuration.contains(path)) {
        inside.configuration.insert(within);
      }
    } else if (!isFolder) {
      inside.outside[path] = item.node;
    }
  }
  edition = std::move(inside);
}

}  // namespace

Edition Edition::ofPackages(const std::vector<fs::path>& packages, const fs::path& scratch) {
  fs::create_directories(scratch);
  Edition edition;
  Unpacker unpacker(edition, scratch);
  Activity activity("Unpacking packages", packages.size());
  for (const fs::path& package : packages) {
    activity.advance();
    try {
      package.extension() == ".deb" ? unpacker.addDeb(fs::absolute(package)) : unpacker.addRpm(fs::absolute(package));
    } catch (const Error& error) {
      throw Error("cannot use {}: {}", package.native(), error.what());
    }
  }
  Item implied;
  implied.node.content.kind = Kind::kFolder;
  implied.node.mode = 0755;
  for (auto& [path, item] : edition.items) {
    if (item.node.content.kind == Kind::kFile) {
      item.node.content = {Kind::kFile, fs::file_size(item.bytes), sha256OfFile(item.bytes)};
    }
    // An RPM leaves out the folders that it does not own.
    for (std::string parent = parentOf(path); !parent.empty(); parent = parentOf(parent)) {
      edition.items.try_emplace(parent, implied)
          .first->second.packages.insert(item.packages.begin(), item.packages.end());
    }
  }
  identify(edition);
  return edition;
}

std::vector<fs::path> packagesAt(const fs::path& place) {
  const bool isFolder = fs::is_directory(place);
  std::vector<fs::path> files =
      isFolder ? std::vector<fs::path>(fs::directory_iterator(place), {}) : std::vector{place};
  const fs::path sums = (isFolder ? place : place.parent_path()) / kChecksumList;
  if (!fs::exists(sums) && std::ranges::any_of(files, [](const fs::path& file) { return fs::is_directory(file); })) {
    return {};
  }
  // A release's DEBs and RPMs hold the same files.
  const bool hasDebs = std::ranges::any_of(files, [](const fs::path& file) { return file.extension() == ".deb"; });
  std::erase_if(files, [&](const fs::path& file) {
    return file.extension() != (hasDebs ? ".deb" : ".rpm") || file.stem().extension() == ".src";
  });
  std::ranges::sort(files);
  for (const auto& [name, sum] : readChecksumList(sums.parent_path())) {
    for (const fs::path& file : files) {
      if (fs::path(name).lexically_normal() == file.filename() && sum != sha256OfFile(file)) {
        throw Error("{} does not match {}; get the released file again", file.native(), sums.native());
      }
    }
  }
  return files;
}

}  // namespace berth::patch
