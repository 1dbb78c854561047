#pragma once

#include "tests/support/scratch.hpp"

namespace berth::test {

// The project with packaging of its own, a key, and a download site in site/.
class Publishing : public Scratch {
 protected:
  Publishing() : key(makeKey()) {
    commitFixture("native");
    git({"tag", "--delete", "demo-1-2-3-1"});
  }

  // Commits, tags, builds and signs a version, into a folder of its own. Returns that.
  std::string build(const std::string& version, const std::string& release, const std::string& formats = "tar") {
    commitVersion(version, release);
    berth({"tag", "--sign", key});
    std::string folder = at("out-" + version + "-" + release);
    berth({"--nosnapshot", "--sign", key, "--formats", formats, "-d", folder});
    return folder;
  }

  [[nodiscard]] Arguments publish(const Arguments& arguments) const {
    return Arguments{"publish", "--to", at("site"), "--sign", key} + arguments;
  }

  // The tarballs in one of the site's folders.
  [[nodiscard]] std::vector<std::string> tarballsIn(const std::string& place) const {
    std::vector<std::string> names = list("site/" + place + "/");
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".tar.bz2"); });
    return names;
  }

  std::string key;
};

}  // namespace berth::test
