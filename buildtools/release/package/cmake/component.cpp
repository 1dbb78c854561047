#include "buildtools/release/package/cmake/component.hpp"

#include <fcntl.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "buildtools/release/tarball/compression.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

// The file system hierarchy standard's folders, and those that system packages own for others to drop files in.
bool isSystemFolder(const std::string& path) {
  static const RE2 kFolders(
      R"(/(opt|srv|run|usr|usr/local|var(/(cache|lib|log|run|spool|tmp|opt))?))"
      R"(|/etc(/(opt|default|sysconfig|security|xdg|cron\.\w+|(bash_completion|init|ld\.so\.conf|logrotate|modprobe|)"
      R"(pam|profile|sudoers|sysctl|tmpfiles|sysusers|rsyslog|security/limits|udev/rules)\.d|udev|rc\.d(/init\.d)?))?)"
      R"(|(/usr(/local)?)?/(s?bin|include|libexec|src|etc))"
      R"(|(/etc|(/usr(/local)?)?/lib)/systemd(/(system|user)(-preset|-generators|/[\w-]+\.target\.wants)?)?)"
      R"(|(/usr(/local)?)?/lib(32|64)?(/\w+-linux-\w+)?(/(cmake|pkgconfig|security|debug|udev(/rules\.d)?|)"
      R"((sysctl|sysusers|tmpfiles|modprobe|modules-load)\.d|python[\d.]*(/(site|dist)-packages)?))?)"
      R"(|/usr(/local)?/share(/(aclocal|applications|cmake|doc|info|licenses|metainfo|misc|pixmaps|pkgconfig|perl5|)"
      R"(bash-completion(/completions)?|zsh(/(site-functions|vendor-completions))?|fish(/vendor_completions\.d)?|)"
      R"(icons(/hicolor(/[^/]+){0,2})?|locale(/[^/]+){0,2}))?)"
      R"(|/usr(/local)?(/share)?/man(/[^/]+){0,2})",
      RE2::Latin1);
  constexpr std::string_view kDebug = "/usr/lib/debug/";  // which mirrors the whole system
  return RE2::FullMatch(path.starts_with(kDebug) ? path.substr(kDebug.size() - 1) : path, kFolders);
}

bool isManPage(const std::string& path) {
  static const RE2 kPage(R"((?:^|/)man/(?:[^/]+/)?man[0-9n][^/]*/[^/]+$)", RE2::Latin1);
  static const RE2 kCompressed(R"(\.(gz|bz2|xz|zst)$)", RE2::Latin1);
  return RE2::PartialMatch(path, kPage) && !RE2::PartialMatch(path, kCompressed);
}

void compressManPage(const fs::path& page) {
  const fs::path compressed = page.native() + ".gz";
  if (fs::is_symlink(page)) {
    const std::string target = fs::read_symlink(page);
    fs::create_symlink(target.ends_with(".gz") ? target : target + ".gz", compressed);
  } else {
    writeGzipped(compressed, readFile(page));
  }
  fs::remove(page);
}

bool isElf(const fs::path& file) {
  std::array<char, 4> magic{};
  return File(file, O_RDONLY).read(magic) == "\177ELF";
}

// The sonames that the programs and libraries load.
std::set<std::string> neededLibraries(const Arguments& elfFiles, const BuildEnvironment& environment) {
  static const RE2 kNeeded(R"(\(NEEDED\)[^\[\n]*\[(.*)\])", RE2::Latin1);
  std::set<std::string> names;
  for (const std::string& file : elfFiles) {
    const std::string listing = capture(environment.command({"readelf", "--dynamic", "--wide", file})).output;
    re2::StringPiece rest = listing;
    for (std::string name; RE2::FindAndConsume(&rest, kNeeded, &name);) {
      names.insert(name);
    }
  }
  return names;
}

struct Inventory {
  std::map<std::string, std::string> componentOfFile;
  std::map<std::string, std::string> componentOfLibrary;
  std::map<std::string, std::string> targetOfLink;
  std::map<std::string, Arguments> elfFilesOfComponent;
};

void finishFile(Component& component, const std::string& path, const std::string& sysconfdir, Inventory& inventory) {
  const fs::path file = component.root / path;
  const std::string installed = "/" + path;
  if (const auto [owner, isNew] = inventory.componentOfFile.emplace(path, component.name); !isNew) {
    throw Error("components {} and {} both install {}, so their packages would conflict; keep it in one", owner->second,
                component.name, installed);
  }
  if (const std::string name = file.filename(); name.ends_with(".so") || name.contains(".so.")) {
    inventory.componentOfLibrary.emplace(name, component.name);
    component.libraryFolders.insert(file.parent_path());
  }
  if (fs::is_symlink(file)) {
    inventory.targetOfLink[path] =
        (fs::path(installed).parent_path() / fs::read_symlink(file)).lexically_normal().relative_path();
  }
  if (isManPage(path)) {
    compressManPage(file);
  } else if (!fs::is_symlink(file) && (installed.starts_with("/etc/") || installed.starts_with(sysconfdir + "/"))) {
    component.configFiles.push_back(installed);
  } else if (!fs::is_symlink(file) && isElf(file)) {
    inventory.elfFilesOfComponent[component.name].push_back(file);
  }
}

}  // namespace

void finishComponents(std::vector<Component>& components, const std::string& sysconfdir,
                      const BuildEnvironment& environment) {
  std::erase_if(components, [](const Component& component) { return !fs::exists(component.root); });
  if (components.empty()) {
    throw Error("the project installs no files; add install() rules to CMakeLists.txt, or use --formats tar");
  }

  Inventory inventory;
  for (Component& component : components) {
    for (const std::string& path : listTree(component.root)) {
      if (!fs::is_directory(fs::symlink_status(component.root / path))) {
        finishFile(component, path, sysconfdir, inventory);
      } else if (isSystemFolder("/" + path)) {
        component.systemFolders.push_back("/" + path);
      }
    }
  }
  for (const auto& [link, target] : inventory.targetOfLink) {
    const auto owner = inventory.componentOfFile.find(target);
    Component& holder = *std::ranges::find(components, inventory.componentOfFile.at(link), &Component::name);
    if (owner != inventory.componentOfFile.end() && owner->second != holder.name) {
      holder.linksAgainst.insert(owner->second);
    }
  }
  for (Component& component : components) {
    for (const std::string& library : neededLibraries(inventory.elfFilesOfComponent[component.name], environment)) {
      const auto owner = inventory.componentOfLibrary.find(library);
      if (owner != inventory.componentOfLibrary.end() && owner->second != component.name) {
        component.linksAgainst.insert(owner->second);
      }
    }
  }
}

}  // namespace berth::release
