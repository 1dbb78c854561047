#include <future>

#include "tests/support/publishing.hpp"

namespace berth::test {
namespace {

class Publish : public Publishing {
 protected:
  // The versions that apt, with a state of its own, finds in a channel.
  [[nodiscard]] std::string aptVersions(const std::string& channel) const {
    removeTree(at("apt"));
    put("apt/sources.list",
        fmt::format("deb [signed-by={0}/key.asc] file:{0}/apt/{1} test main\n", at("site").native(), channel));
    put("apt/lists/partial/.keep", "");
    put("apt/status", "");
    put("apt/apt.conf",
        fmt::format("Dir \"{0}\"; Dir::Etc \"{0}\"; Dir::State \"{0}\"; Dir::State::status \"{0}/status\"; "
                    "Dir::Cache \"{0}\"; APT::Sandbox::User root; Acquire::By-Hash force;",
                    at("apt").native()));
    const Arguments apt = {"env", "APT_CONFIG=" + at("apt/apt.conf").native()};
    run(apt + Arguments{"apt-get", "update", "--error-on=any"});
    std::vector<std::string> versions;
    for (const std::string& line : split(run(apt + Arguments{"apt-cache", "madison", "demo"}), '\n')) {
      versions.emplace_back(trim(split(line, '|').at(1)));
      run(apt + Arguments{"apt-get", "download", "demo=" + versions.back()}, "apt");
    }
    return join(versions, " ");
  }

  [[nodiscard]] std::string dnfVersions(const std::string& channel) const {
    removeTree(at("dnf"));
    put("dnf/repos/demo.repo", fmt::format("[demo]\nbaseurl=file://{0}/dnf/{1}/test/$arch\ngpgkey=file://{0}/key.asc\n"
                                           "repo_gpgcheck=1\nskip_if_unavailable=0\n",
                                           at("site").native(), channel));
    const std::string listing =
        run({"dnf", "--quiet", "--assumeyes", "--releasever=1", "--installroot", at("dnf/root"),
             "--setopt=reposdir=" + at("dnf/repos").native(), "repoquery", "--location", "demo"});
    std::vector<std::string> names;
    for (const std::string& line : split(listing, '\n')) {
      if (line.starts_with("file://")) {
        EXPECT_TRUE(fs::exists(line.substr(7))) << line;
        names.push_back(fs::path(line).filename());
      }
    }
    return join(names, " ");
  }

  [[nodiscard]] std::string signedPatch(int number, const std::string& text) const {
    put("old/file", "old");
    put("new/file", text);
    put("fix.toml", fmt::format("build = {0}\nfixes = ['F{0}']\nabstract = 'Mends <b>'\nversion = '1.0.0-1'", number));
    const std::string file = at(fmt::format("fix{}.patch", number));
    berth({"patch", "--from", "old", "--to", "new", "--fix", "fix.toml", "--sign", key, "-o", file}, ".");
    return file;
  }
};

TEST_F(Publish, EachSeriesHasItsNewestReleaseInLatest) {
  berth(publish({build("1.0.0", "1"), build("1.0.1", "1"), build("1.1.0", "0rc1")}));
  EXPECT_THAT(tarballsIn("latest"), ElementsAre("demo-1.0.1.tar.bz2"));
  EXPECT_THAT(tarballsIn("development"), ElementsAre("demo-1.1.0-0rc1.tar.bz2"));
  const std::string permanent = get("site/releases/1.1.0-0rc1/source/demo-1.1.0-0rc1.tar.bz2");

  EXPECT_THAT(berth(publish({build("1.1.0", "1")})), HasSubstr("1.1.0-1 is in latest/"));
  EXPECT_THAT(tarballsIn("latest"), ElementsAre("demo-1.0.1.tar.bz2", "demo-1.1.0.tar.bz2"));
  EXPECT_THAT(tarballsIn("development"), IsEmpty());
  EXPECT_THAT(tarballsIn("archive"), ElementsAre("demo-1.0.0.tar.bz2", "demo-1.1.0-0rc1.tar.bz2"));
  EXPECT_TRUE(get("site/archive/demo-1.1.0-0rc1.tar.bz2") == permanent);
  EXPECT_THAT(berth({"verify", at("site/latest")}),
              HasSubstr("demo-1.0.1.tar.bz2 holds what the tag demo-1-0-1-1 yields"));

  berth(publish({"--withdraw", "1.0.1", "--reason", "Loses <jobs>"}));
  EXPECT_THAT(tarballsIn("latest"), ElementsAre("demo-1.0.0.tar.bz2", "demo-1.1.0.tar.bz2"));
  EXPECT_THAT(get("site/index.html"), AllOf(HasSubstr("Loses &lt;jobs&gt;"), Not(HasSubstr("demo-1.0.1.tar"))));
  EXPECT_TRUE(fs::exists(at("site/releases/1.0.1-1/source/demo-1.0.1.tar.bz2")));
  EXPECT_THAT(refusal({"verify", at("site/releases/1.0.1-1/source")}), HasSubstr("withdrawn them: Loses <jobs>"));
  EXPECT_THAT(refusal(publish({at("out-1.0.1-1")})), HasSubstr("was withdrawn"));
  EXPECT_THAT(refusal(publish({"--withdraw", "3.0"})), HasSubstr("no version or patch '3.0'; it has:\n  1.1.0-1"));
}

TEST_F(Publish, AptAndDnfFindEachChannelsPackages) {
  const Arguments test = {"--distribution", "test"};
  berth(publish(test + Arguments{build("1.0.0", "1", "all")}));
  EXPECT_EQ(aptVersions("development"), "");
  const std::string oldIndex =
      find("site/apt/stable/dists/test/main/source/by-hash/SHA256",
           run({"sha256sum", "site/apt/stable/dists/test/main/source/Sources.gz"}).substr(0, 64));
  berth(publish(test + Arguments{build("1.0.1", "1", "all"), build("1.1.0", "0pre1", "rpm,deb")}));
  EXPECT_TRUE(fs::exists(oldIndex)) << "for a reader who has the earlier InRelease";
  EXPECT_EQ(aptVersions("stable"), "2:1.0.1-1 2:1.0.0-1");
  EXPECT_EQ(aptVersions("development"), "2:1.1.0-0pre1");
  EXPECT_EQ(dnfVersions("stable"),
            "demo-1.0.0-1.noarch.rpm demo-1.0.0-1.src.rpm demo-1.0.1-1.noarch.rpm demo-1.0.1-1.src.rpm");
  EXPECT_THAT(get("site/apt/stable/dists/test/main/source/Sources"), HasSubstr("demo_1.0.1.orig.tar.bz2"));

  berth(publish({"--withdraw", "1.0.1-1", "--withdraw", "1.1.0-0pre1"}));
  EXPECT_EQ(aptVersions("stable"), "2:1.0.0-1");
  EXPECT_EQ(dnfVersions("stable"), "demo-1.0.0-1.noarch.rpm demo-1.0.0-1.src.rpm");
  EXPECT_EQ(dnfVersions("development"), "");
}

TEST_F(Publish, AVersionIsNeverReplaced) {
  const std::string folder = build("1.0.0", "1", "tar,rpm");
  berth(publish({folder}));
  const fs::path edition = fs::read_symlink(at("site/.site/current"));
  berth({"--nosnapshot", "--sign", key, "--formats", "tar,rpm", "-d", at("again")});
  EXPECT_THAT(berth(publish({at("again")})), HasSubstr("published already"));

  berth({"--nosnapshot", "--sign", key, "--formats", "tar,rpm", "--with", "pam", "-d", at("other")});
  EXPECT_THAT(refusal(publish({at("other")})), HasSubstr("never replaced:\n  demo-1.0.0-1.noarch.rpm differs"));
  put("repo/more", "");
  commit();
  const Arguments moved = {"--nosnapshot", "-r", "HEAD", "--sign", key, "--formats", "tar", "-d", at("moved")};
  berth(moved);
  EXPECT_THAT(refusal(publish({at("moved")})), HasSubstr("was not built from its tag"));
  git({"tag", "--force", "demo-1-0-0-1"});
  berth(moved);
  EXPECT_THAT(refusal(publish({at("moved")})), HasSubstr("demo-1.0.0.tar.bz2 differs"));
  EXPECT_EQ(fs::read_symlink(at("site/.site/current")), edition);

  removeTree(at("site/releases"));
  EXPECT_THAT(berth(publish({folder})), HasSubstr("has its lost files back"));
  fs::rename(at("site/.site/current"), at("current"));
  EXPECT_THAT(refusal(publish({at("moved")})), HasSubstr("has lost its links"));
  fs::rename(at("current"), at("site/.site/current"));

  berth(publish({at("other"), "--distribution", "another"}));
  EXPECT_TRUE(fs::exists(at("site/dnf/stable/another")));
}

TEST_F(Publish, EveryBuildOfAVersionHasOneSource) {
  berth(publish({build("1.0.0", "1")}));
  const std::string tarball = at("site/latest/demo-1.0.0.tar.bz2");
  const auto from = [&](const std::string& source, const std::string& formats, const std::string& name) {
    berth({"-s", source, "--nosnapshot", "--formats", formats, "--compression", "xz", "--sign", key, "-d", at(name)});
    return publish({at(name), "--distribution", name});
  };
  run({"tar", "-xf", tarball});
  put("demo-1.0.0/more", "");
  run({"tar", "-cf", "edited.tar", "demo-1.0.0"});
  EXPECT_THAT(refusal(from(at("edited.tar"), "tar,deb", "both")), HasSubstr("is published already, from commit"));
  EXPECT_THAT(refusal(from(at("edited.tar"), "deb", "alone")), HasSubstr("is published already, from commit"));
  berth(from(tarball, "tar,deb", "same"));
  EXPECT_THAT(berth({"verify", at("site/latest")}), HasSubstr("demo-1.0.0.tar.xz holds what the tag"));
  berth({"verify", at("site/development")});
}

TEST_F(Publish, AVersionFromATarballTakesOnlyBuildsOfThat) {
  const std::string tarball = build("1.0.0", "1") + "/demo-1.0.0.tar.bz2";
  const auto from = [&](const std::string& source, const std::string& name) {
    berth({"-s", source, "--nosnapshot", "--formats", "deb", "--sign", key, "-d", at(name)});
    return publish({at(name), "--distribution", name});
  };
  berth(from(tarball, "first"));
  EXPECT_THAT(berth(from(tarball, "second")), HasSubstr("for good in releases/1.0.0-1/second"));
  run({"tar", "-xf", tarball});
  put("demo-1.0.0/more", "");
  run({"tar", "-cf", "edited.tar", "demo-1.0.0"});
  EXPECT_THAT(refusal(from(at("edited.tar"), "third")), HasSubstr("is published already, from another tarball"));
}

TEST_F(Publish, OnlyLostAndDamagedFilesAreSentAgain) {
  const Arguments inputs = {build("1.0.0", "1", "tar,deb"), signedPatch(7, "new")};
  berth(publish(inputs));
  fs::create_hard_link(fs::canonical(at("site/latest/demo-1.0.0.tar.bz2")), at("untouched"));
  fs::resize_file(find("site/latest", ".deb"), 0);
  fs::remove(at("site/patches/7/fix7.patch"));
  EXPECT_THAT(berth(publish(inputs)), AllOf(HasSubstr("1.0.0-1 has its lost"), HasSubstr("Build 7 has its lost")));
  berth({"verify", at("site/latest")});
  EXPECT_TRUE(get("site/patches/7/fix7.patch") == get("fix7.patch"));
  EXPECT_TRUE(fs::equivalent(at("site/latest/demo-1.0.0.tar.bz2"), at("untouched")));
}

TEST_F(Publish, AnAddressAloneAddsNoBuild) {
  berth(publish({build("1.0.0", "1")}));
  fs::rename(build("1.0.1", "1"), at("repo/dist"));
  berth(publish({"--url", "https://example.org/demo"}));
  EXPECT_THAT(get("site/index.json"), HasSubstr("https://example.org/demo"));
  EXPECT_THAT(tarballsIn("latest"), ElementsAre("demo-1.0.0.tar.bz2"));
}

TEST_F(Publish, OnlyWhatTheKeyHasSignedGoesIn) {
  berth({"--formats", "tar", "-d", at("unsigned")});
  EXPECT_THAT(refusal(publish({at("unsigned")})), HasSubstr("is not signed; build with --sign"));
  put("foreign/index.html", "somebody's");
  const std::string folder = build("1.0.0", "1", "deb");
  EXPECT_THAT(refusal({"publish", "--to", at("foreign"), "--sign", key, folder}), HasSubstr("has index.html already"));
  berth(publish({folder, "--dry-run"}));
  EXPECT_FALSE(fs::exists(at("site/index.html")));
  berth(publish({folder}));

  run({"gpg", "--batch", "--passphrase", "", "--quick-generate-key", "other@example.org", "ed25519", "sign", "never"});
  berth({"--formats", "tar", "--sign", "other@example.org", "-d", at("others")});
  EXPECT_THAT(refusal(publish({at("others")})), HasSubstr("not with the site's key"));

  const std::string next = build("1.0.1", "1");
  put(find("site/.site/current/parts", "Packages"), "Package: planted\n");
  EXPECT_THAT(refusal(publish({next})), HasSubstr("Packages is not what was published"));
  put("site/.site/current/index.json", get("site/index.json") + " ");
  EXPECT_THAT(refusal(publish({next})), HasSubstr("index.json has no good signature"));
}

TEST_F(Publish, PatchesHaveTheirReadmesAndMustBeInLaterReleases) {
  put("repo/berth-build.toml", "site = '../site'\n[[check]]\nname = 'fixes'\nbuilt-in = 'published-fixes'");
  berth({"publish", "--sign", key, build("1.0.0", "1"), signedPatch(7, "new"), signedPatch(8, "newer")});
  EXPECT_EQ(get("site/patches/7/fix7.patch.readme.txt"), get("fix7.patch.readme.txt"));
  EXPECT_THAT(get("site/index.html"), HasSubstr("Mends &lt;b&gt;"));
  EXPECT_THAT(refusal(publish({signedPatch(7, "other")})), HasSubstr("never replaced"));

  commitVersion("1.0.1", "1");
  EXPECT_THAT(refusal({"check"}), AllOf(HasSubstr("F7, from build 7"), HasSubstr("F8, from build 8")));
  put("repo/patches/fixes/7.toml", get("fix.toml"));
  commit();
  berth(publish({"--withdraw", "8"}));
  EXPECT_THAT(get("site/index.html"), Not(HasSubstr("patches/8")));
  EXPECT_THAT(berth({"check"}), HasSubstr("all 1 published fixes"));
}

TEST_F(Publish, AFailureAtAnyCommandLeavesTheOldSiteOrTheNew) {
  put("bin/ssh",
      "#!/bin/sh\nwhile [ \"$1\" != -- ]; do shift; done\nshift 2\necho >>\"$HOME/calls\"\n[ \"$(wc -l "
      "<\"$HOME/calls\")\" -lt \"${FAIL_AT:-999}\" ] || exit "
      "255\nexec sh -c \"$*\"\n",
      true);
  environment["PATH"] = at("bin").native() + ":" + environment["PATH"];
  const std::string site = at("it's $(a) site");
  const auto overSsh = [&](const std::string& folder) {
    return Arguments{"publish", "--to", "www@host:" + site, "--sign", key, folder};
  };
  berth(overSsh(build("1.0.0", "1")));
  const std::string next = build("1.0.1", "1");
  int failures = 0;
  for (; !fs::exists(site + "/latest/demo-1.0.1.tar.bz2"); ++failures) {
    put("home/calls", "");
    environment["FAIL_AT"] = std::to_string(failures + 1);
    capture(command(Arguments{berthBuild()} + overSsh(next), "repo"));
    berth({"verify", "--no-source", site + "/latest"});
    ASSERT_EQ(fs::exists(site + "/latest/demo-1.0.1.tar.bz2"), readFile(site + "/index.html").contains("1.0.1"));
  }
  EXPECT_GT(failures, 15);
  environment.erase("FAIL_AT");
  berth(overSsh(build("1.0.2", "1")));
  EXPECT_EQ(std::distance(fs::directory_iterator(site + "/.site"), {}), 5)
      << "the lock, the mark, the link and two editions";
}

TEST_F(Publish, ANewSubkeyTakesOverFromOneThatHasExpired) {
  const std::string fingerprint =
      split(run({"sh", "-c", "gpg -K --with-colons | grep ^fpr | cut -d: -f10"}), '\n').at(0);
  const Arguments addKey = {"gpg", "--batch", "--passphrase", "", "--quick-add-key", fingerprint, "ed25519", "sign"};
  run(addKey + Arguments{"1d"});
  berth(publish({build("1.0.0", "1")}));
  put("gnupg/gpg.conf", fmt::format("faked-system-time {}\n", std::time(nullptr) + (3L * 86400)));
  run(addKey + Arguments{"never"});
  berth(publish({"--withdraw", "1.0.0"}));
  run({"gpg", "--verify", "site/index.json.asc", "site/index.json"});
}

TEST_F(Publish, RunsAtOnceTakeTurns) {
  const Arguments folders = {build("1.0.0", "1"), build("1.1.0", "1"), build("1.2.0", "1")};
  std::vector<std::future<std::string>> runs;
  runs.reserve(folders.size());
  for (const std::string& folder : folders) {
    runs.push_back(std::async(std::launch::async, [&] { return berth(publish({folder})); }));
  }
  for (auto& each : runs) {
    each.get();
  }
  EXPECT_EQ(tarballsIn("latest").size(), 3);
}

TEST_F(Publish, ThePageWorksInChromium) {
  berth(publish({build("1.0.0", "1", "all"), signedPatch(7, "new")}));
  put("repo/META", "Name: demo\nVersion: 1.0.1\n");
  put("repo/NEWS", "* Changes in demo 1.0.1\n -- Escapes <script>document.title='run'</script> & more.\n");
  commit();
  berth({"tag"});
  berth({"--nosnapshot", "--sign", key, "-d", at("out")});
  berth(publish({at("out")}));
  EXPECT_EQ(run({"python3", sourceFolder() / "tests/support/look_at_page.py", at("site")}),
            "title: demo downloads\n"
            "headings: Latest, Install, Patches, Archive, Signing key\n"
            "news: Escapes <script>document.title='run'</script> & more.\n"
            "key from: SITE/key.asc\n"
            "too wide at: \n"
            "broken links: ");
}

}  // namespace
}  // namespace berth::test
