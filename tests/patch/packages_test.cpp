#include "tests/support/patching.hpp"

namespace berth::test {
namespace {

// A product of three packages, which dpkg-deb unpacks into top/ as dpkg would.
class Packaged : public Patching {
 protected:
  Packaged() {
    makePackages("old", "1.0-1", "", {});
    makePackages("new", "1.0-1", "F1", {"usr/lib/demo/both", "usr/lib/demo/extra/patch-only"});
  }

  void makePackages(const std::string& folder, const std::string& version, const std::string& fixes,
                    const Arguments& added) const {
    removeTree(at("roots"));
    put("roots/common/usr/share/demo/product.json",
        fmt::format(R"({{"format": 1, "berth-product": {{"name": "demo", "version": "{}"}}}})", version));
    put("roots/common/usr/share/demo/fixes", "# Ids\n" + fixes);
    put("roots/common/usr/lib/debug/usr/bin/server.debug", folder);
    for (const std::string& path : added) {
      put("roots/common/" + path, path);
    }
    fs::create_directory(at(folder));
    for (const std::string name : {"common", "server", "client"}) {
      put(fmt::format("roots/{0}/usr/bin/{0}", name), name + folder);
      put(fmt::format("roots/{}/DEBIAN/control", name),
          fmt::format("Package: demo-{}\nVersion: {}\nArchitecture: all\nMaintainer: A\nDescription: A\n", name,
                      version));
      run({"env", "SOURCE_DATE_EPOCH=1000", "dpkg-deb", "--root-owner-group", "--build", "roots/" + name,
           fmt::format("{}/{}.deb", folder, name)});
    }
  }

  void unpack(const std::string& folder, const Arguments& names) const {
    for (const std::string& name : names) {
      run({"dpkg-deb", "--extract", fmt::format("{}/{}.deb", folder, name), "top"});
    }
  }
};

TEST_F(Packaged, APatchFitsAHostWithSomeOfThePackages) {
  fs::create_directory(at("top"));
  EXPECT_THAT(refused({makePatch(1)}), HasSubstr("cannot be installed"));
  unpack("old", {"common", "client"});
  EXPECT_THAT(patchinstall({"1.patch"}), HasSubstr("The package demo-server is not installed here"));
  EXPECT_EQ(get("top/usr/bin/client"), "clientnew");
  EXPECT_FALSE(fs::exists(at("top/usr/bin/server")));
  EXPECT_EQ(get("top/usr/lib/debug/usr/bin/server.debug"), "old");
  EXPECT_THAT(pversions(), Not(HasSubstr("Its fixes")));

  fs::remove(at("top/usr/bin/client"));  // as the removal of its package does
  patchinstall({"--after-package", "removed"});
  pversions({"--verify"});
  patchinstall({"-r", "1"});
  EXPECT_EQ(get("top/usr/bin/common"), "commonold");
  EXPECT_FALSE(fs::exists(at("top/usr/bin/client")));
}

TEST_F(Packaged, APackageThatLacksAnInstalledFixStops) {
  unpack("old", {"common", "server", "client"});
  patchinstall({"--before-package", ""});
  patchinstall({makePatch(1, "old", "new", "fixes = ['F1', 'F2']")});
  EXPECT_THAT(refused({"--before-package", "F0,F1"}),
              AllOf(HasSubstr("F2, from build 1: Fix number 1"), Not(HasSubstr("F1, from"))));
  EXPECT_THAT(refused({"--before-package", ""}), HasSubstr("patchinstall -r 1"));
  patchinstall({"--before-package", "F2,F1"});
  patchinstall({"--after-package", "last"});
  EXPECT_FALSE(fs::exists(at("top/usr/lib/demo")));
}

TEST_F(Packaged, AnUpgradeLeavesNoStaleFileAndATrueRecord) {
  // The second is as for a snapshot, whose product file has the same version.
  for (const std::string version : {"1.1-1", "1.0-1"}) {
    removeTree(at("top"));
    unpack("old", {"common", "server", "client"});
    put("top/etc/demo.conf", "");
    patchinstall({"--settings", makePatch(1, "old", "new", "settings-file = 'etc/demo.conf'\nsettings = ['A=1']")});
    makePackages("next", version, "F1", {"usr/lib/demo/both"});
    unpack("next", {"common", "server"});
    EXPECT_EQ(patchinstall({"--after-package", "installed"}), "") << "the client is still the patch's";
    EXPECT_THAT(refused({"--before-package", ""}), HasSubstr("--forget 1"));
    patchinstall({"-c", "--forget", "1"});
    unpack("next", {"client"});
    patchinstall({"--after-package", "installed"});

    EXPECT_THAT(list("top/usr/lib/demo"), ElementsAre("both"));
    EXPECT_EQ(get("top/etc/demo.conf"), "A=1\n");
    EXPECT_THAT(pversions(), AllOf(HasSubstr(version + "\nIts fixes:     F1\n\nInstalled patches: none"),
                                   HasSubstr("replaced     1")));
    EXPECT_THAT(list("top/patch/store"), Not(testing::Contains(HasSubstr("old/"))));
    makePackages("later", version, "F1", {"usr/lib/demo/both"});
    patchinstall({makePatch(2, "next", "later")});
    pversions({"--verify"});
  }
}

}  // namespace
}  // namespace berth::test
