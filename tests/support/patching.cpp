#include "tests/support/patching.hpp"

#include <sys/xattr.h>

#include "buildtools/patch/format/paths.hpp"
#include "buildtools/patch/tree/real_disk.hpp"

namespace berth::test {

std::string describeTree(const patch::Disk& disk, bool withTimes) {
  std::string text;
  std::map<std::pair<uint64_t, uint64_t>, std::string> firstName;
  const auto describe = [&](const std::string& path, const patch::Status& status) {
    if (patch::isStatePath(path)) {
      return false;
    }
    const auto [content, has] = disk.state(path);
    text += fmt::format(
        "{} = {}: {} {:o} {}:{} {}", path, firstName.try_emplace({status.mount, status.inode}, path).first->second,
        patch::describe(content), has.mode, has.user, has.group, withTimes ? has.modified.value_or(0) : 0);
    for (const auto& [name, value] : has.xattrs) {
      text += fmt::format(" {}={}", name, toHex(value));
    }
    text += '\n';
    return true;
  };
  describe("", disk.status(""));
  disk.walk("", describe);
  return text;
}

void Patching::makeTrees() const {
  for (const std::string side : {"old", "new"}) {
    const fs::path top = side;
    put(top / "bin/daemon", std::string(5000, 'd') + side, true);
    fs::create_hard_link(at(top / "bin/daemon"), at(top / "bin/twin"));
    put(top / "bin/same", "same");
    put(top / "bin/tool", "only the mode changes", side == "new");
    put(top / fmt::format("lib/libx.so.1.{}", side == "old" ? 1 : 2), std::string(3000, 'l') + side);
    fs::create_symlink(side == "old" ? "libx.so.1.1" : "libx.so.1.2", at(top / "lib/libx.so.1"));
    put(top / "etc/berth/berth.conf", "Speed=1\n");
    put(top / fmt::format("share/{0}/deep/caf\xE9 100%\n{0}", side), "");
    put(top / (side == "old" ? "flip" : "flip/now-inside"), side);
    put(top / (side == "old" ? "flop/was-inside" : "flop"), side);
    ::setxattr(at(top / "bin/tool").c_str(), ("user." + side).c_str(), "\0\1", 2, 0);
  }
  fs::create_hard_link(at("new/bin/same"), at("new/bin/same-again"));
  fs::permissions(at("new/lib"), static_cast<fs::perms>(0750));
  fs::permissions(at("new/share/new/deep"), static_cast<fs::perms>(0555));
  copyTree("old", "top");
}

void Patching::copyTree(const std::string& from, const std::string& to) const {
  removeTree(at(to));
  run({"cp", "-a", from, to});
}

std::string Patching::tree(const std::string& folder, bool withTimes) const {
  return describeTree(patch::RealDisk(at(folder)), withTimes);
}

std::string Patching::makePatch(int build, const std::string& from, const std::string& to, const std::string& more,
                                const Arguments& options) const {
  std::string name = fmt::format("{}.patch", build);
  put("fix.toml", fmt::format("build = {0}\nabstract = 'Fix number {0}'\n{1}{2}", build,
                              more.starts_with("fixes") ? "" : fmt::format("fixes = ['F{}']\n", build), more));
  berth(Arguments{"patch", "--from", from, "--to", to, "--fix", "fix.toml", "-o", name} + options, ".");
  return name;
}

std::string Patching::patchinstall(const Arguments& arguments) const {
  return run(program("patchinstall") + Arguments{"--silent", "--allow-unsigned"} + arguments);
}

std::string Patching::pversions(const Arguments& arguments) const { return run(program("pversions") + arguments); }

std::string Patching::refused(const Arguments& arguments) const {
  const std::string before = tree("top", true);
  const Outcome outcome =
      capture(command(program("patchinstall") + Arguments{"--silent", "--allow-unsigned"} + arguments));
  EXPECT_EQ(outcome.status, 1) << outcome.output << outcome.errors;
  EXPECT_THAT(outcome.errors, Not(testing::ContainsRegex("Sanitizer|runtime error")));
  EXPECT_EQ(tree("top", true), before);
  return outcome.errors;
}

}  // namespace berth::test
