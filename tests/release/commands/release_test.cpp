#include "tests/support/publishing.hpp"

namespace berth::test {
namespace {

class Releasing : public Publishing {
 protected:
  Releasing() {
    put("repo/.gitignore", "dist\n");
    put("repo/checked", "#!/bin/sh\necho \"$1\" >>../checks\n[ ! -e \"../fail-$1\" ]\n", true);
    put("repo/berth-build.toml",
        "[[check]]\nname = 'a'\nrun = ['./checked', 'a']\n[[check]]\nname = 'b'\nrun = ['./checked', 'b']\n");
    commit();
    git({"clone", "--quiet", "--bare", "repo", "remote"}, ".");
    git({"remote", "add", "origin", at("remote")});
    git({"fetch", "--quiet"});
    commitVersion("2.0.0", "1");
  }

  [[nodiscard]] Arguments release() const { return {"release", "--sign", key, "--to", at("site")}; }
  [[nodiscard]] std::string pushed() const {
    return git({"for-each-ref", "--format=%(refname:short)", "--contains", git({"rev-parse", "HEAD"})}, "remote");
  }
  [[nodiscard]] bool isPushed() const { return !git({"tag"}, "remote").empty(); }
  [[nodiscard]] bool isPublished() const { return fs::exists(at("site/index.html")); }
};

TEST_F(Releasing, GoesFromACommitToASiteThatVerifies) {
  EXPECT_THAT(berth(release() + Arguments{"--dry-run"}), HasSubstr("5/5 Publish at"));
  EXPECT_EQ(git({"tag"}), "");
  berth(release());
  EXPECT_EQ(pushed(), "main\ndemo-2-0-0-1");
  EXPECT_THAT(list("repo/dist"), ElementsAre("SHA256SUMS", "SHA256SUMS.asc", "demo-2.0.0-1.noarch.rpm",
                                             "demo-2.0.0-1.src.rpm", "demo-2.0.0.manifest.json", "demo-2.0.0.spdx.json",
                                             "demo-2.0.0.tar.bz2", "demo_2.0.0-1.debian.tar.xz", "demo_2.0.0-1.dsc",
                                             "demo_2.0.0-1_all.deb", "demo_2.0.0.orig.tar.bz2"));
  environment["GNUPGHOME"] = at("nobody");
  EXPECT_THAT(
      berth({"verify", "--key", at("site/key.asc"), "-s", "file://" + at("remote").native(), at("site/latest")}, "."),
      AllOf(HasSubstr("The tag demo-2-0-0-1 is signed with the same key"), HasSubstr("holds what the tag")));
  environment["GNUPGHOME"] = at("gnupg");
  EXPECT_THAT(berth(release()), HasSubstr("published already"));
  EXPECT_EQ(get("checks"), "a\nb\n");
}

TEST_F(Releasing, ResumesAfterAFailureAtEachStage) {
  put("fail-b", "");
  EXPECT_THAT(refusal(release()), HasSubstr("Nothing is pushed or published"));
  EXPECT_EQ(git({"tag"}), "");
  fs::remove(at("fail-b"));

  const std::string rules = get("repo/debian/rules");
  put("repo/debian/rules", rules + "\tfalse\n", true);
  commit();
  EXPECT_THAT(refusal(release()), HasSubstr("dpkg-buildpackage ended"));
  EXPECT_THAT(refusal(release()), HasSubstr("dpkg-buildpackage ended"));
  EXPECT_EQ(get("checks"), "a\nb\na\nb\n") << "once for each commit";
  EXPECT_FALSE(isPushed());

  put("repo/debian/rules", rules, true);
  commit();
  put("remote/hooks/pre-receive", "#!/bin/sh\nexit 1\n", true);
  EXPECT_THAT(refusal(release()), AllOf(HasSubstr("was never pushed, so it moves"), HasSubstr("cannot push")));
  EXPECT_FALSE(isPushed() || isPublished());
  const std::string signature = get("repo/dist/SHA256SUMS.asc");
  fs::remove(at("remote/hooks/pre-receive"));

  put("bin/apt-ftparchive", "#!/bin/sh\nexit 1\n", true);
  const std::string path = std::exchange(environment["PATH"], at("bin").native() + ":" + environment["PATH"]);
  EXPECT_THAT(refusal(release()), AllOf(HasSubstr("The tag is pushed"), Not(HasSubstr("Pack "))));
  EXPECT_FALSE(isPublished());
  environment["PATH"] = path;
  berth(release());
  EXPECT_EQ(pushed(), "main\ndemo-2-0-0-1");
  EXPECT_EQ(get(find("site/releases", "SHA256SUMS.asc")), signature);

  commit();
  EXPECT_THAT(refusal(release()), HasSubstr("has published 2.0.0-1 before"));
}

TEST_F(Releasing, ForeseesFailuresBeforeTheChecksAndPushesOnlyItsOwnBranch) {
  EXPECT_THAT(refusal(release() + Arguments{"--distribution", "Rocky 9"}), HasSubstr("letters, digits"));
  EXPECT_THAT(refusal(release() + Arguments{"--rpmmacros", "absent"}), HasSubstr("cannot open absent"));
  const std::string ahead = git({"commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}"}, "remote");
  git({"update-ref", "refs/heads/main", ahead}, "remote");
  EXPECT_THAT(refusal(release()), HasSubstr("cannot push"));
  EXPECT_FALSE(fs::exists(at("checks")));

  git({"checkout", "--quiet", "-b", "experiment"});
  git({"branch", "--quiet", "--set-upstream-to=origin/main"});
  berth(release());
  EXPECT_EQ(pushed(), "experiment\ndemo-2-0-0-1");
}

using Verifying = Publishing;

TEST_F(Verifying, NamesWhatIsWrong) {
  const std::string folder = build("1.0.0", "1", "tar,rpm");
  berth({"verify", folder});
  const auto tampered = [&](const std::function<void()>& change, bool signsAgain) {
    removeTree(at("copy"));
    fs::copy(folder, at("copy"));
    change();
    if (signsAgain) {
      put("copy/SHA256SUMS", run({"sh", "-c", "sha256sum demo*"}, "copy") + "\n");
      run({"gpg", "--yes", "--armor", "--detach-sign", "SHA256SUMS"}, "copy");
    }
    return refusal({"verify", at("copy")});
  };
  const std::string tarball = "copy/demo-1.0.0.tar.bz2";
  EXPECT_THAT(tampered([&] { put(tarball, "x"); }, false), HasSubstr("demo-1.0.0.tar.bz2 does not have its sum"));
  EXPECT_THAT(tampered([&] { fs::remove(at(tarball)); }, false), HasSubstr("is missing"));
  EXPECT_THAT(tampered([&] { put("copy/SHA256SUMS", ""); }, false), HasSubstr("no good signature"));
  EXPECT_THAT(tampered([&] { run({"rpmsign", "--delsign", find("copy", ".rpm")}); }, true),
              HasSubstr(".rpm has no good signature"));
  const auto plant = [&] {
    run({"tar", "-xf", tarball});
    put("demo-1.0.0/m4/planted.m4", "");
    put("demo-1.0.0/NEWS", "other");
    run({"tar", "-cjf", tarball, "demo-1.0.0"});
  };
  EXPECT_THAT(tampered(plant, true), AllOf(HasSubstr("not what the tag demo-1-0-0-1 yields"), HasSubstr("NEWS differs"),
                                           HasSubstr("planted.m4 was added")));
  git({"tag", "--force", "--annotate", "-m", "Unsigned", "demo-1-0-0-1", "HEAD"});
  EXPECT_THAT(refusal({"verify", folder}), HasSubstr("the tag demo-1-0-0-1 has no good signature"));
}

TEST_F(Verifying, ASnapshotStillVerifiesOnceItsVersionIsTagged) {
  berth({"--sign", key, "--formats", "tar", "-d", at("out")});
  berth({"tag"});
  EXPECT_THAT(berth({"verify", "-d", at("out")}), HasSubstr("holds what commit"));
}

}  // namespace
}  // namespace berth::test
