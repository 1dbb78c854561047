#include "buildtools/patch/commands/site.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/install_tree.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

// A shell word with its quotes taken out. Nothing if it needs a shell to work out.
std::optional<std::string> plainWord(std::string_view text) {
  std::string word;
  char quote = 0;
  for (size_t i = 0; i < text.size() && (quote != 0 || !std::string_view(" \t;").contains(text[i])); ++i) {
    const char c = text[i];
    if (c == quote || (quote == 0 && (c == '\'' || c == '"'))) {
      quote = quote == 0 ? c : '\0';
    } else if (quote != '\'' && (c == '$' || c == '`')) {
      return std::nullopt;
    } else {
      word += quote == 0 && c == '\\' && i + 1 < text.size() ? text[++i] : c;
    }
  }
  return quote == 0 ? std::optional(word) : std::nullopt;
}

fs::path findTop(const SiteRequest& request) {
  fs::path top = request.top.empty() ? variable(userEnvironment(), "BERTH_TOP") : request.top;
  if (!request.environmentFile.empty()) {
    top = topIn(readFile(request.environmentFile), request.environmentFile);
  }
  if (top.empty()) {
    top = fs::read_symlink("/proc/self/exe").parent_path().parent_path();
    if (!fs::exists(top / "share/berth/product.json")) {
      throw Error("no tree is named; give --top DIR or -f ENV_FILE, or set BERTH_TOP");
    }
  }
  if (!fs::is_directory(top)) {
    throw Error("{} is not a folder; name the top of an install", top.native());
  }
  return topOfTree(fs::canonical(top));
}

}  // namespace

std::string topIn(std::string_view text, const std::string& origin) {
  constexpr std::string_view kName = "BERTH_TOP";
  requireText(text, origin);
  std::string top;
  size_t number = 0;
  for (const Line& line : splitLines(text)) {
    ++number;
    std::string_view rest = trim(line.text);
    const bool isCsh = rest.starts_with("setenv");
    rest = trim(rest.substr(isCsh || rest.starts_with("export") ? 6 : 0));
    if (toUpper(rest.substr(0, kName.size())) != kName || rest.find_first_of(" \t=") != kName.size()) {
      continue;
    }
    rest = trim(rest.substr(kName.size()));
    if (isCsh || rest.starts_with('=')) {
      top = plainWord(trim(rest.substr(isCsh ? 0 : 1))).value_or("");
      if (!top.starts_with('/')) {
        throw Error(
            "{}:{}: BERTH_TOP is not a plain absolute path, and no shell reads this file; write one, or give --top",
            origin, number);
      }
    }
  }
  if (top.empty()) {
    throw Error("{} does not set BERTH_TOP; name the install's profile.berth or cshrc.berth, or give --top", origin);
  }
  return top;
}

Site::Site(const SiteRequest& request) : top_(findTop(request)), disk_(top_), tree_(disk_, top_ == "/") {}

// Only those who may change the tree can open the file, and so hold the lock.
void Site::lock() {
  if (lock_.descriptor() >= 0) {
    return;
  }
  tree_.makeState();
  const std::string path = tree_.statePath("lock");
  tree_.requireProtected(path);
  lock_ = disk_.open(path, O_RDWR | O_CREAT);
  if (::flock(lock_.descriptor(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      throw systemError("lock", disk_.display(path));
    }
    throw Busy("another patchinstall is running in {}, and holds its lock; try again when it has ended",
               disk_.display(""));
  }
  disk_.setAttributes(path, {0600, tree_.top().user, disk_.status(path).attributes.group});
}

std::string findPatcher(const Site& site) {
  const fs::path program = (site.top() == "/" ? "/usr" : site.top()) / "libexec/berth/berth-patcher";
  if (!fs::exists(program)) {
    throw Error("--cluster needs {}; name a Berth install that has its commands", program.native());
  }
  return program;
}

Patch readPatch(const std::string& path, const Patch::Gate& gate) {
  const File file(path, O_RDONLY);
  try {
    return Patch::read(file, gate);
  } catch (const Error& error) {
    throw Error("cannot use {}: {}", path, error.what());
  }
}

}  // namespace berth::patch
