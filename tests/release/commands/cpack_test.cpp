#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

class CMakePackaging : public Scratch {
 protected:
  CMakePackaging() { commitFixture("cmake"); }

  [[nodiscard]] std::string rpm(const std::string& package, const Arguments& query) const {
    return run(Arguments{"rpm", "-qp", find("out", package + "-1.2.3-1.")} + query);
  }
  [[nodiscard]] std::string deb(const std::string& package) const { return find("out", package + "_1.2.3-1_"); }

  void changeProject(const std::string& from, const std::string& to) {
    put("repo/CMakeLists.txt", replaceAll(get("repo/CMakeLists.txt"), from, to));
    commit();
  }
};

TEST_F(CMakePackaging, HasNoneOfCPacksFaults) {
  const mode_t mask = ::umask(077);
  berth({"--nosnapshot", "-d", at("out")});
  ::umask(mask);
  EXPECT_EQ(list("out").size(), 10);
  EXPECT_FALSE(fs::exists("/etc/berth-test-demo"));
  EXPECT_THAT(list("home"), ElementsAre(".gitconfig"));

  const Arguments files = {"--qf",
                           "[%{FILEMODES:perms} %{FILEUSERNAME} %{FILEFLAGS:fflags} %{FILENAMES} %{FILELINKTOS}\n]"};
  EXPECT_EQ(rpm("demo-server-side", files),
            "drwxr-xr-x root  /etc/berth-test-demo \n"
            "-rw-r--r-- root cn /etc/berth-test-demo/demo.conf \n"
            "-rw-r--r-- root  /usr/lib/systemd/system/demo.service \n"
            "drwxr-xr-x root  /usr/share/demo \n"
            "-r-------- root  /usr/share/demo/a file \n"
            "drwx------ root  /var/lib/berth-test-demo ");
  EXPECT_EQ(rpm("demo", files),
            "-rwxr-xr-x root  /usr/bin/demo \n"
            "lrwxrwxrwx root d /usr/share/man/man1/alias.1.gz demo.1.gz\n"
            "-rw-r--r-- root d /usr/share/man/man1/demo.1.gz ");
  EXPECT_THAT(rpm("demo-server-side", {"--scripts"}),
              AllOf(HasSubstr("preset demo.service"), Not(HasSubstr("%systemd"))));
  EXPECT_THAT(rpm("demo-server-side", {"--requires"}), HasSubstr("demo = 1.2.3-1"));
  EXPECT_THAT(rpm("demo", {"--requires"}), HasSubstr("demo-libs = 1.2.3-1"));
  EXPECT_EQ(rpm("demo", {"--qf", "%{SUMMARY}"}), "100% %{name} %(echo expanded) ]=] ${text}");
  EXPECT_THAT(rpm("demo-server-side", {"--qf", "%{DESCRIPTION}"}),
              AllOf(HasSubstr("%files\n"), HasSubstr("# all of them")));

  EXPECT_EQ(run({"dpkg-deb", "--info", deb("demo-server-side"), "conffiles"}), "/etc/berth-test-demo/demo.conf");
  EXPECT_EQ(run({"dpkg-deb", "--field", deb("demo-server-side"), "Depends", "Suggests"}),
            "Depends: demo (= 1.2.3-1)\nSuggests: logrotate");
  EXPECT_THAT(run({"dpkg-deb", "--field", deb("demo-server-side"), "Description"}),
              testing::EndsWith("${text}\n Serves.\n %files\n .\n # all of them"));
  EXPECT_THAT(run({"dpkg-deb", "--field", deb("demo"), "Depends"}), HasSubstr("demo-libs (= 1.2.3-1), libc6"));
  EXPECT_THAT(run({"dpkg-deb", "--contents", deb("demo-server-side")}),
              AllOf(testing::ContainsRegex("drwxr-xr-x root/root[^\n]* ./usr/share/\n"),
                    testing::ContainsRegex("drwx------ root/root[^\n]* ./var/lib/berth-test-demo/")));

  for (const char* package : {"demo", "demo-libs"}) {
    run({"dpkg-deb", "--extract", deb(package), "root"});
  }
  EXPECT_EQ(run({"zcat", "root/usr/share/man/man1/alias.1.gz"}), ".TH DEMO 1");
  environment["LD_LIBRARY_PATH"] = fs::path(find("root", ".so.1.0.0")).parent_path();
  EXPECT_EQ(run({"root/usr/bin/demo"}), "built Jul 21 2014 12:30:00 from ./source/greeting.c");
}

TEST_F(CMakePackaging, FollowsTheDistributionsPolicyAndListsItsMaterials) {
  put("repo/berth-build.toml", "package-test = ['grep', '-q', 'D_FORTIFY_SOURCE=2 -g -O2', 'build.ninja']");
  put("repo/LICENSE", "Ours\n");
  commit();
  berth({"--nosnapshot", "-r", "HEAD", "-d", at("out")});
  EXPECT_THAT(rpm("demo", {"--changelog"}), HasSubstr("1.2.3-1\n- Something is new."));
  run({"dpkg-deb", "--extract", deb("demo-libs"), "root"});
  EXPECT_THAT(run({"zcat", "root/usr/share/doc/demo-libs/changelog.Debian.gz"}), HasSubstr("  * Something is new."));
  EXPECT_EQ(get("root/usr/share/doc/demo-libs/copyright"), "Ours\n");
  EXPECT_THAT(run({"python3", "-c",
                   "import hashlib, json\n"
                   "d = json.load(open('demo-1.2.3.spdx.json')); p = {x['SPDXID']: x for x in d['packages']}\n"
                   "assert all(x['checksums'][0]['checksumValue'] == hashlib.sha256(open(x['packageFileName'], "
                   "'rb').read()).hexdigest() "
                   "for x in p.values() if 'packageFileName' in x)\n"
                   "for r in d['relationships'][1:]: print(p[r['spdxElementId']]['name'], r['relationshipType'], "
                   "p[r['relatedSpdxElement']]['name'])"},
                  "out"),
              AllOf(HasSubstr("demo DEPENDS_ON demo-libs\n"), HasSubstr("demo DEPENDS_ON libc6\n"),
                    HasSubstr("demo DEPENDS_ON libc.so.6\n"), HasSubstr("libc6-dev BUILD_DEPENDENCY_OF demo")));

  put("repo/berth-build.toml", "package-test = ['false']");
  commit();
  EXPECT_THAT(refusal({"-d", at("failed")}), HasSubstr("Test with false ... failed"));
}

TEST_F(CMakePackaging, GivesTheSameBytesForAnotherUserAndPath) {
  berth({"--nosnapshot", "-d", at("out")});

  Arguments other = {at("berth-build"),
                     "--nosnapshot",
                     "-s",
                     "file://" + at("repo").native(),
                     "-j1",
                     "-d",
                     at("open/out"),
                     "--work",
                     at("open/a/much/longer/work/folder")};
  fs::copy_file(berthBuild(), at("berth-build"));
  fs::create_directory(at("open"));
  if (::geteuid() == 0) {
    run({"chown", "-R", "65534:65534", "."});
    other = Arguments{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"} + other;
  }
  environment.merge(Environment{{"TZ", "America/Lima"}, {"CFLAGS", "-O0"}, {"CC", "false"}});
  const mode_t mask = ::umask(002);
  run(other);
  ::umask(mask);
  EXPECT_EQ(get("open/out/SHA256SUMS"), get("out/SHA256SUMS"));
}

TEST_F(CMakePackaging, ASecondSnapshotGivesTheBytesOfAColdOne) {
  changeProject("add_executable(demo demo.c)",
                "add_executable(demo demo.c)\ntarget_include_directories(demo PRIVATE .)");
  berth({"--formats", "deb", "-d", at("first")});
  // Neither file changes, yet one holds the build's time, and the other now finds another header.
  put("repo/stdio.h", "#define puts(text) (text)[0]\n");
  commit();
  berth({"--formats", "deb", "-d", at("warm")});
  berth({"--formats", "deb", "-d", at("cold"), "--work", at("new")});
  EXPECT_EQ(get("warm/SHA256SUMS"), get("cold/SHA256SUMS"));
}

TEST_F(CMakePackaging, OptionsAndMacrosReachTheBuild) {
  put("macros", "%_prefix /opt/freeware\n%_demo_sysconfdir %{_prefix}/etc\n%dist .site\n");
  berth({"--nosnapshot", "-d", at("out"), "--with", "extra", "--rpmmacros", at("macros")});
  EXPECT_THAT(rpm("demo-extra", {"--list"}),
              AllOf(HasSubstr("/opt/freeware/share/demo/extra"), Not(HasSubstr("/opt\n"))));
  EXPECT_THAT(rpm("demo-server-side", {"--requires"}), HasSubstr("demo = 1.2.3-1.site"));
  EXPECT_EQ(run({"dpkg-deb", "--info", deb("demo-server-side"), "conffiles"}),
            "/opt/freeware/etc/berth-test-demo/demo.conf");
  EXPECT_THAT(refusal({"--with", "exrta"}),
              HasSubstr("no option 'exrta', which would be option(WITH_EXRTA) in CMake; it has extra"));
}

TEST_F(CMakePackaging, AProjectNeedsNoCPackSettings) {
  put("repo/CMakeLists.txt",
      "cmake_minimum_required(VERSION 3.25)\nproject(x NONE)\ninstall(FILES META DESTINATION share/demo)\n");
  commit();
  berth({"--nosnapshot", "-r", "HEAD", "-d", at("out")});
  EXPECT_EQ(rpm("demo", {"--list"}), "/usr/share/demo\n/usr/share/demo/META");
  EXPECT_EQ(run({"dpkg-deb", "--field", deb("demo"), "Package"}), "demo");
}

TEST_F(CMakePackaging, FollowsTheProjectsOwnSpellingsAndSplit) {
  put("repo/postinst", "#!/bin/sh\r\ntrue\r\n");
  changeProject("LIBRARY COMPONENT libs", "LIBRARY COMPONENT libs NAMELINK_COMPONENT dev");
  changeProject("WITH_EXTRA", "WITH_OpenSSL");
  changeProject("include(CPack)",
                "set(CPACK_RPM_DEMO_USER_FILELIST \"%attr(0444,root,root) /usr/share/man/man1/demo.1\")\n"
                "set(CPACK_DEBIAN_DEMO_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/postinst)\ninclude(CPack)");
  EXPECT_THAT(refusal({"--with", "openssl"}), HasSubstr("it has OpenSSL"));
  berth({"--nosnapshot", "-r", "HEAD", "-d", at("out"), "--with", "OpenSSL"});
  EXPECT_THAT(rpm("demo-extra", {"--list"}), HasSubstr("/extra"));
  EXPECT_THAT(rpm("demo-dev", {"--requires"}), HasSubstr("demo-libs = 1.2.3-1"));
  EXPECT_THAT(rpm("demo", {"--list", "-v"}), testing::ContainsRegex("-r--r--r--[^\n]*/demo.1.gz"));
  EXPECT_EQ(run({"dpkg-deb", "--info", deb("demo"), "postinst"}), "#!/bin/sh\ntrue");
}

TEST_F(CMakePackaging, ADescriptionIsIndentedOnceAndOutlivesALoneBracket) {
  changeProject(" ]=] ", " ");
  changeProject("# all of them", "[ all\\nof them");
  berth({"--nosnapshot", "-r", "HEAD", "--formats", "deb", "-d", at("out")});
  EXPECT_THAT(run({"dpkg-deb", "--field", deb("demo-server-side"), "Description"}),
              testing::EndsWith("${text}\n Serves.\n %files\n .\n [ all of them"));
}

TEST_F(CMakePackaging, AFileInTwoComponentsIsRefused) {
  changeProject("if(WITH_EXTRA)", "install(TARGETS demo COMPONENT twin)\nif(WITH_EXTRA)");
  EXPECT_THAT(refusal({}), HasSubstr("components demo and twin both install /usr/bin/demo"));
}

TEST_F(CMakePackaging, ACompileErrorIsShown) {
  put("repo/demo.c", "#error broken on purpose\n");
  commit();
  EXPECT_THAT(refusal({"-d", at("out")}), AllOf(HasSubstr("Compile ... failed"), HasSubstr("broken on purpose")));
  EXPECT_FALSE(fs::exists(at("out")));
}

}  // namespace
}  // namespace berth::test
