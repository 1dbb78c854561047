#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

class OwnPackaging : public Scratch {
 protected:
  OwnPackaging() { commitFixture("native"); }

  [[nodiscard]] std::string optionsIn(const std::string& rpm) const {
    return outputOf(command({"cpio", "--extract", "--to-stdout", "*/options"}),
                    capture(command({"rpm2cpio", rpm})).output);
  }
};

TEST_F(OwnPackaging, BuildsBothFormatsUnderTheSnapshotsVersion) {
  berth({"-d", at("out"), "--formats", "tar,rpm,deb,srpm", "--with", "pam", "--without", "x11"});
  const std::string version = berth({"meta", "--snapshot", "rpm-version"});
  EXPECT_THAT(list("home"), ElementsAre(".gitconfig"));
  EXPECT_THAT(list("tmp"), IsEmpty());

  const std::string rpm = find("out", ".noarch.rpm");
  EXPECT_EQ(run({"rpm", "-qp", rpm}), "demo-" + version + ".noarch");
  EXPECT_THAT(optionsIn(rpm), HasSubstr("pam=1 x11=0"));
  EXPECT_THAT(run({"rpm", "-qp", "--scripts", rpm}), HasSubstr("preset demo.service"));
  EXPECT_THAT(run({"rpm", "-qpl", find("out", ".src.rpm")}), HasSubstr("demo-" + version + ".tar.bz2"));

  const std::string deb = find("out", ".deb");
  EXPECT_EQ(run({"dpkg-deb", "--field", deb, "Version"}), "2:" + version);
  run({"dpkg-deb", "--extract", deb, "root"});
  EXPECT_EQ(get("root/usr/share/demo/options"), "pkg.demo.pam pkg.demo.nox11\n");
}

TEST_F(OwnPackaging, TheSourcePackagesBuildAndHaveNewsAsTheirChangelog) {
  put("repo/demo.spec", get("repo/demo.spec") + "\n%changelog\n");
  git({"mv", "debian", "deb"});
  commit();
  berth({"-d", at("out"), "--formats", "srpm,dsc"});
  EXPECT_THAT(run({"rpm", "-qp", "--changelog", find("out", ".src.rpm")}), HasSubstr("- Something is new."));
  run({"dpkg-source", "--extract", find("out", ".dsc"), "unpacked"});
  EXPECT_THAT(get("unpacked/debian/changelog"), testing::ContainsRegex("Something is new.*Start"));
  run({"dpkg-buildpackage", "--build=binary", "--no-sign"}, "unpacked");
  EXPECT_THAT(find(".", "_all.deb"), HasSubstr("demo_1.2.3-1.2014"));
  EXPECT_THAT(refusal({"--formats", "dsc", "--compression", "zst"}), HasSubstr("takes no zstd tarball"));
}

TEST_F(OwnPackaging, OnlyTheNamedMacroFileReachesTheBuild) {
  put("home/.rpmmacros", "%site home\n%_with_pam 1\n");
  put("home/bin/mkdir", "#!/bin/sh\nexit 1\n", true);
  environment["PATH"] = at("home/bin").native() + ":" + environment["PATH"];
  environment["SECRET"] = "leaked";
  berth({"-d", at("plain"), "--formats", "rpm"});
  EXPECT_EQ(optionsIn(find("plain", ".rpm")), "pam=0 x11=1 site= path= secret=");

  put("macros", "\xEF\xBB\xBF%site ours\r\n\t%_with_pam\t1\r\n%_with_pmix /opt/pmix\r\n%_without_x11 1\r\n%_builddir " +
                    at("outside").native() + "\r\n%_tmppath " + at("outside").native());
  berth({"-d", at("out"), "--formats", "rpm", "--rpmmacros", at("macros"), "--without", "pam"});
  EXPECT_EQ(optionsIn(find("out", ".rpm")), "pam=0 x11=0 site=ours path=/opt/pmix secret=");
  EXPECT_FALSE(fs::exists(at("outside")));
  EXPECT_EQ(run({"python3", "-c",
                 "import json, sys; m = json.load(open(sys.argv[1])); print(m['with'], m['without'], "
                 "m['rpmmacros']['text'][:10])",
                 find("out", "manifest.json")}),
            "['pmix'] ['pam', 'x11'] %site ours");
}

TEST_F(OwnPackaging, BadOptionsAreRefusedBeforeTheBuild) {
  put("macros", "# ours\n_prefix /opt\n");
  EXPECT_THAT(refusal({"--rpmmacros", at("macros")}), HasSubstr("macros:2: '_prefix /opt' defines no macro"));
  EXPECT_THAT(refusal({"--with", "%(id)"}), HasSubstr("is not an option's name"));
  EXPECT_THAT(refusal({"--with", "pam", "--without", "pam"}), HasSubstr("contradict"));
  EXPECT_THAT(refusal({"--work", at("a b")}), HasSubstr("give --work a path of letters"));
  EXPECT_THAT(refusal({"--formats", "msi"}), HasSubstr("msi not in"));
}

TEST_F(OwnPackaging, RpmbuildTakesEveryKindOfTarball) {
  for (const std::string kind : {"bz2", "gz", "xz", "zst"}) {
    removeTree(at("rpm"));
    put("repo/demo.spec", replaceAll(get("repo/demo.spec"), "Source1: NEWS\n", ""));
    commitVersion("2.0", "rc1");
    run({"rpmbuild", "-tb", "--nodeps", "--define", "_topdir " + at("rpm").native(), tarball({"--compression", kind})});
    EXPECT_THAT(find("rpm/RPMS", ".rpm"), HasSubstr("demo-2.0-0rc1~2014")) << kind;
  }
}

TEST_F(OwnPackaging, AFormatThatCannotBeMadeIsSkippedUnlessAskedFor) {
  put("repo/.gitattributes", "debian export-ignore\n");
  commit();
  EXPECT_THAT(refusal({"--formats", "deb"}), HasSubstr("cannot make DEBs: no debian/control ships"));
  EXPECT_THAT(berth({"--dry-run"}), AllOf(HasSubstr("rpmbuild"), Not(HasSubstr("DEBs"))));
}

}  // namespace
}  // namespace berth::test
