#include <fmt/core.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "buildtools/patch/commands/site.hpp"
#include "buildtools/patch/make/fix_file.hpp"
#include "tests/support/patching.hpp"

namespace berth::test {
namespace {

class Making : public Patching {
 protected:
  [[nodiscard]] std::vector<std::string> pathsIn(const std::string& file) const {
    std::vector<std::string> paths;
    std::ranges::transform(patch::readPatch(at(file)).manifest.changes, std::back_inserter(paths),
                           &patch::Change::path);
    return paths;
  }
};

TEST_F(Making, ThePatchIsReproducibleAndTarListsIt) {
  makeTrees();
  const Arguments sign = {"--sign", makeKey()};
  const std::string more = "description = 'In full.'\nrequires = [7]\nrestart = ['daemon']\nsettings = ['Speed=2']";
  const std::string first = get(makePatch(1, "old", "new", more, sign));
  run({"find", "old", "new", "-exec", "touch", "-h", "-d", "2001-01-01", "{}", "+"});
  if (::geteuid() == 0) {
    run({"chown", "-hR", "65534:65534", "old", "new"});
  }
  run({"sleep", "1"});  // a signature's time is in seconds
  EXPECT_TRUE(get(makePatch(1, "old", "new", more, sign + Arguments{"-j1"})) == first);

  EXPECT_EQ(run({"tar", "-tf", "1.patch"}), "manifest.json\nmanifest.json.sig\nREADME\npayload");
  run({"tar", "-xf", "1.patch"});
  run({"gpg", "--verify", "manifest.json.sig", "manifest.json"});
  EXPECT_EQ(get("README"), get("1.patch.readme.txt"));
  EXPECT_THAT(get("README"),
              testing::ContainsRegex(
                  "In full.*List of fixes\n\nF1.*components affected\n\ndaemon.*requirements.*Required patches: 7"
                  ".*Installation steps.*Speed=2\nRestart daemon.*Uninstallation.*List of files.*change bin/daemon"));
}

TEST_F(Making, ASitesOwnFilesAreNeverCarried) {
  for (const std::string side : {"old", "new"}) {
    for (const char* path : {"bin/tool", "etc/berth/berth.conf", "etc/shipped", "conf/lsf.conf", "var/lib/jobs.db",
                             "log/today", "lib/daemon.log", "lib/host.key", "patch/history.json", "berth.conf",
                             "scratch/x", "share/doc/etc/example.key"}) {
      put(fs::path(side) / path, side);
    }
    put(side + "/lib/secret", "A certificate\n-----BEGIN PRIVATE KEY-----\n" + side);
    put(side + "/log/daemon.log.1", side);
    put(side + "/linux/etc/daemon", "\177ELF" + side);
  }
  EXPECT_THAT(pathsIn(makePatch(1, "old", "new", "exclude = ['scratch']\ninclude = ['etc/shipped']")),
              ElementsAre("bin/tool", "etc/shipped", "linux/etc/daemon", "share/doc/etc/example.key"));
  EXPECT_THAT(refusal({"patch", "--from", "old", "--to", "old", "--fix", "fix.toml", "-o", "x"}, "."),
              HasSubstr("nothing to patch"));
  EXPECT_THAT(refusal({"patch", "--from", "old", "--to", "nwe", "--fix", "fix.toml", "-o", "x"}, "."),
              HasSubstr("'nwe' is no folder"));
}

TEST_F(Making, OwnersAndCapabilitiesComeFromAnRpmsHeader) {
  for (const std::string version : {"1", "2"}) {
    put("demo.spec",
        replaceAll(
            "Name: demo\nVersion: @\nRelease: 1\nSummary: x\nLicense: x\nBuildArch: noarch\n%description\n%install\n"
            "mkdir -p %{buildroot}/opt/d; cd %{buildroot}/opt/d; echo @ | tee ping site.cfg; echo @ >new@; ln new@ "
            "twin\n"
            "%files\n%attr(750,root,daemon) %caps(cap_net_raw=ep) /opt/d/ping\n%config /opt/d/site.cfg\n"
            "%attr(4755,daemon,root) /opt/d/new@\n%attr(4755,daemon,root) /opt/d/twin\n",
            "@", version));
    run({"rpmbuild", "-bb", "--nodeps", "--define", "_topdir " + at("rpm" + version).native(), "demo.spec"});
  }
  const std::string file = makePatch(1, "rpm1/RPMS/noarch", "rpm2/RPMS/noarch");
  EXPECT_THAT(pathsIn(file), ElementsAre("new1", "new2", "ping", "twin"));
  const patch::Manifest manifest = patch::readPatch(at(file)).manifest;
  EXPECT_EQ(manifest.product.title(), "demo 1-1");
  EXPECT_EQ(manifest.find("twin")->linkedTo, "new2");
  const std::string capability = manifest.find("ping")->after.xattrs.at("security.capability");
  EXPECT_EQ(toHex(capability), "0100000200200000000000000000000000000000");
  if (::geteuid() != 0) {
    return;
  }
  for (const char* name : {"ping", "new1", "twin"}) {
    put(fs::path("top") / name, "1\n");
  }
  ASSERT_EQ(::setxattr(at("top/ping").c_str(), "security.capability", capability.data(), capability.size(), 0), 0);
  patchinstall({file});
  EXPECT_EQ(run({"stat", "-c", "%U %a %h", "top/new2"}), "daemon 4755 2");
  EXPECT_THAT(tree("top"), HasSubstr("security.capability=" + toHex(capability)));
}

TEST_F(Making, WhatAPatchInAPrefixCannotReachIsNamed) {
  const auto package = [&](const std::string& name, const std::string& more) {
    put(name + "/DEBIAN/control", "Package: demo\nVersion: 1\nArchitecture: all\n");
    put(name + "/DEBIAN/conffiles", "/etc/demo.conf\n");
    for (const std::string& path : Arguments{"etc/demo.conf", "opt/demo/tool", "opt/demo/etc/own", more}) {
      put(fs::path(name) / path, name);
    }
    run({"dpkg-deb", "--nocheck", "--build", name});
  };
  package("old", "usr/lib/.build-id/ab/cd");
  package("new", "usr/lib/.build-id/ef/01");
  package("clash", "opt/demo/patch/apply");
  EXPECT_THAT(pathsIn(makePatch(1, "old.deb", "new.deb")), ElementsAre("tool"));
  const Arguments words = {"patch", "--from", "old.deb", "--fix", "fix.toml", "-o", "x", "--to"};
  EXPECT_THAT(capture(command(Arguments{berthBuild()} + words + Arguments{"new.deb"})).errors,
              testing::ContainsRegex("outside /opt/demo.*left out; a release can change them:\n  /etc/demo.conf"));
  EXPECT_THAT(refusal(words + Arguments{"clash.deb"}, "."), HasSubstr("keeps its history in /opt/demo/patch"));
  const std::string plain = get("fix.toml");
  for (const char* more : {"\ninclude = ['etc/demo.conf']", "\n[settings.'etc/demo.conf']\nSpeed = '2'"}) {
    put("fix.toml", plain + more);
    EXPECT_THAT(refusal(words + Arguments{"new.deb"}, "."), HasSubstr("/etc/demo.conf lies outside /opt/demo"));
  }
  for (const char* pattern : {"/opt/demo/tool", "../demo/tool", "./"}) {
    put("fix.toml", fmt::format("{}\nexclude = ['{}']", plain, pattern));
    EXPECT_THAT(refusal(words + Arguments{"new.deb"}, "."), HasSubstr("as a path below the tree's top"));
  }
  put("fix.toml", plain + "\nexclude = ['./tool/']");
  EXPECT_THAT(refusal(words + Arguments{"new.deb"}, "."),
              testing::ContainsRegex("nothing to patch.*`include`.*\n  etc/own.*\n  /etc/demo.conf"));
  put("fix.toml", plain + "\nexclude = ['tool', 'etc']");
  EXPECT_THAT(refusal(words + Arguments{"new.deb"}, "."), HasSubstr("do not differ"));
  EXPECT_THAT(pathsIn(makePatch(2, "old.deb", "new.deb", "include = ['etc']")), ElementsAre("etc/own", "tool"));

  for (const std::string name : {"old", "new"}) {
    put(name + "/opt/demo/share/berth/product.json",
        R"({"format": 1, "berth-product": {"name": "berth", "version": "1", "prefix": "/opt/demo"}})");
    package(name, "etc/berth/berth.conf");
  }
  EXPECT_THAT(pathsIn(makePatch(3, "old.deb", "new.deb", "settings = ['Speed=2']")), ElementsAre("tool"));
  put("fix.toml", plain + "\n[settings.'etc/demo.conf']\nSpeed = '2'");
  EXPECT_THAT(refusal(words + Arguments{"new.deb"}, "."), HasSubstr("/etc/demo.conf lies outside /opt/demo"));
}

TEST_F(Making, ARevisionIsRebuiltAndHeldToItsManifest) {
  commitFixture("cmake");
  berth({"--nosnapshot", "--formats", "deb", "--with", "extra"});
  put("repo/.gitignore", "dist\n");
  put("repo/demo.1", ".TH FIXED 1\n");
  commit();
  const std::string fromGit = get(makePatch(1, "demo-1-2-3-1", "HEAD", "", {"-s", "repo"}));
  EXPECT_THAT(pathsIn("1.patch"),
              AllOf(testing::Contains("usr/share/demo/extra"), Not(testing::Contains(HasSubstr("etc/")))));
  EXPECT_TRUE(get(makePatch(1, "repo/dist", "HEAD", "", {"-s", "repo"})) == fromGit);

  const std::string manifest = find("repo/dist", "manifest.json");
  const std::string hash = run({"sha256sum", find("repo/dist", "demo-libs")}).substr(0, 64);
  put(manifest, replaceAll(get(manifest), hash, std::string(64, '0')));
  EXPECT_THAT(refusal({"patch", "--from", "demo-1-2-3-1", "--to", "HEAD", "--fix", "../fix.toml", "-o", "x"}),
              testing::ContainsRegex("does not match .*\n  demo-libs_"));
  put(find("repo/dist", "demo-libs"), "changed");
  EXPECT_THAT(refusal({"patch", "--from", "dist", "--to", "HEAD", "--fix", "../fix.toml", "-o", "x"}),
              HasSubstr("does not match dist/SHA256SUMS"));
}

TEST_F(Making, AnInstallOfBerthNamesItselfInBothShells) {
  const std::string top = at("it's a top!");
  run({"cmake", "--install", berthBuild().parent_path().parent_path(), "--prefix", top, "--component", "common"});
  EXPECT_THAT(run({"sh", "-c", ". \"$0\"; pversions", top + "/etc/berth/profile.berth"}),
              AllOf(HasSubstr(top), HasSubstr("Product:       berth")));
  EXPECT_EQ(run({"tcsh", "-f", "-c", "source etc/berth/cshrc.berth; printenv BERTH_TOP"}, top), top);
  for (const char* file : {"profile.berth", "cshrc.berth"}) {
    EXPECT_EQ(patch::topIn(get(top + "/etc/berth/" + file), file), top);
  }
  EXPECT_THAT(run({top + "/bin/pversions"}), HasSubstr(top));
}

TEST(FixFiles, MistakesAreNamed) {
  const std::string least =
      "\xEF\xBB\xBF"
      "Build = 5\r\nfixes = 'P1'\r\nabstract = 'A'\r\n";
  EXPECT_EQ(patch::FixFile::parse(least, "f").fix.build, "5");
  for (const auto& [text, message] :
       std::map<std::string, std::string>{{"fixes = ['P1']", "f: build has to be a number"},
                                          {"build = 5", "needs ids and an abstract"},
                                          {least + "restrat = []", "f:4: restrat: unknown key"},
                                          {least + "requires = [5]", "cannot require or supersede itself"},
                                          {least + "settings = ['A']", "as Key=Value"},
                                          {least + R"(settings = ["A=1\nB=2"])", "has to be one line"},
                                          {least + "[settings.'../x']\nA = 1", "settings cannot go in '../x'"},
                                          {least + "restart = [", "f:4: "}}) {
    EXPECT_THAT(errorOf([&input = text] { patch::FixFile::parse(input, "f"); }), HasSubstr(message));
  }
}

}  // namespace
}  // namespace berth::test
