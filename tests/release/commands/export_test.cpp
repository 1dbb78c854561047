#include <rapidcheck.h>

#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

class Export : public Scratch {
 protected:
  // Each entry's type, mode, path, link target and content hash, as Python's tarfile reads them.
  [[nodiscard]] std::string describe(const std::string& archive) const {
    return run({"python3", "-c",
                "import hashlib, sys, tarfile\n"
                "t = tarfile.open(sys.argv[1])\n"
                "for m in t: print(m.type, oct(m.mode), ascii(m.name), ascii(m.linkname), m.mtime,"
                " m.isfile() and hashlib.sha1(t.extractfile(m).read()).hexdigest())",
                archive});
  }

  [[nodiscard]] std::string ours() const {
    return describe(tarball({"--nosnapshot", "-r", "HEAD", "--compression", "gz"}));
  }

  [[nodiscard]] std::string gits() const {
    git({"archive", "--prefix=demo-1.0/", "-o", at("git.tar"), "HEAD"});
    return describe(at("git.tar"));
  }

  void addSubmodule(const std::string& name, const std::string& into) {
    git({"submodule", "add", "../" + name, "deps/" + name}, into);
    commit("Add a submodule", into);
  }

  // repo holds lib, which holds inner. lib has moved on since it was pinned.
  void commitSubmodules() {
    put("inner/deep.c", "deep");
    commit("Start", "inner");
    put("lib/lib.c", "pinned");
    put("lib/private", "");
    put("lib/.gitattributes", "private export-ignore\n");
    commit("Start", "lib");
    addSubmodule("inner", "lib");
    commitVersion("1.0", "1");
    addSubmodule("lib", "repo");
    git({"submodule", "update", "--init", "--recursive"});
    put("lib/lib.c", "later");
    commit("Move on", "lib");
  }
};

TEST_F(Export, EqualsGitArchive) {
  const std::string longName(200, 'n');
  for (const std::string& path :
       Arguments{"plain.c", "a b/it's \"x\"*", "line\nbreak", "-dash", ":colon", "caf\xC3\xA9/cafe\xCC\x81",
                 fmt::format("{0}/{0}e\xCC\x81.sub", longName), "latin\xE9" + longName + ".sub", "private/key",
                 "only/x.skip", "a.b", "a/b", "run.bat", "keep/x.skip"}) {
    put("repo/" + path, path + " $Id$ $Format:%H %an %ct$\n");
  }
  put("repo/tool", "#!/bin/sh\n", true);
  put("repo/empty", "");
  put("repo/huge", std::string(size_t{17} << 20, 'h'));
  put("repo/wide.txt", std::string("\xFF\xFEw\0\n\0", 6));
  fs::create_symlink("/outside/" + longName + "\xC3\xA9", at("repo/link"));
  put("repo/.gitattributes",
      "private export-ignore\n*.skip export-ignore\n*.sub export-subst\n*.bat eol=crlf\na.b ident\n"
      "wide.txt working-tree-encoding=UTF-16LE-BOM\n");
  put("repo/keep/.gitattributes", "*.skip -export-ignore\n");
  commitVersion("1.0", "1");
  EXPECT_EQ(ours(), gits());
  git({"gc", "--quiet"});
  EXPECT_EQ(ours(), gits());
}

TEST_F(Export, EqualsGitArchiveWhenGitConvertsEveryFile) {
  for (int i = 0; i < 250; ++i) {
    put(fmt::format("repo/d{}/f{}", i % 7, i), "text\n");
  }
  put("repo/.gitattributes", "f* eol=crlf\n");
  commitVersion("1.0", "1");
  EXPECT_EQ(ours(), gits());
}

TEST_F(Export, EqualsGitArchiveOnRandomTreesAndAttributes) {
  using rc::gen::element;
  const auto folders = rc::gen::resize(3, rc::gen::container<Arguments>(element<std::string>("a/", "b/", "a.x/")));
  EXPECT_TRUE(rc::check([&] {
    removeTree(at("repo"));
    for (int i = *rc::gen::inRange(1, 12); i > 0; --i) {
      put("repo/" + join(*folders, "") + *element<std::string>("f", "g.x", "a-"), "$Id$ $Format:%H$\n",
          *element(true, false));
    }
    for (int i = *rc::gen::inRange(1, 5); i > 0; --i) {
      put("repo/" + join(*folders, "") + ".gitattributes",
          fmt::format("{} {}\n.gitattributes {}\n",
                      *element<std::string>("a", "a/", "b/**", "/f", "*.x", "b/*", "**/a/f", "a*"),
                      *element<std::string>("export-ignore", "export-ignore", "-export-ignore", "export-ignore=x",
                                            "export-subst", "ident", "text eol=crlf", "text=auto", "crlf", "binary"),
                      *element<std::string>("export-ignore", "text")));
    }
    commitVersion("1.0", "1");
    RC_ASSERT(ours() == gits());
  }));
}

TEST_F(Export, PlaceholdersSeeOnlyTheReleasesTag) {
  put("repo/origin.txt", "$Format:%D|%(describe)|%cd$");
  put("repo/.gitattributes", "origin.txt export-subst\n");
  commitVersion("1.0", "1");
  git({"tag", "-a", "-m", "mine", "mine"});
  berth({"tag"});
  git({"config", "log.date", "relative"});
  EXPECT_EQ(shipped(tarball({"--nosnapshot"}), "origin.txt"),
            "tag: demo-1-0-1|demo-1-0-1|Mon Jul 21 18:00:00 2014 +0530");
}

TEST_F(Export, SubmodulesShipAtTheirPinnedCommits) {
  commitSubmodules();
  const std::string archive = tarball();
  EXPECT_EQ(shipped(archive, "deps/lib/lib.c"), "pinned");
  EXPECT_EQ(shipped(archive, "deps/lib/deps/inner/deep.c"), "deep");
  EXPECT_EQ(shipped(archive, "deps/lib/private"), "not shipped");

  const std::string bytes = get(archive);
  git({"clone", "--bare", "repo", "bare.git"}, ".");
  git({"worktree", "add", "--detach", at("worktree")});
  for (const std::string& source : Arguments{at("bare.git"), "file://" + at("repo").native(), at("worktree")}) {
    EXPECT_TRUE(get(tarball({"-s", source})) == bytes) << source;
  }

  git({"pull", "--quiet", "origin", "main"}, "repo/deps/lib");
  EXPECT_THAT(refusal({"--formats", "tar"}), HasSubstr("\n  deps/lib\n"));
  EXPECT_EQ(shipped(tarball({"-r", "HEAD"}), "deps/lib/lib.c"), "pinned");
  EXPECT_EQ(shipped(tarball({"--dirty"}), "deps/lib/lib.c"), "later");
  put("repo/deps/lib/lib.c", "edited");
  EXPECT_THAT(refusal({"--dirty"}), HasSubstr("does not reach into submodule deps/lib"));
}

TEST_F(Export, AMissingSubmoduleIsAnErrorUnlessItIsIgnored) {
  commitSubmodules();
  git({"clone", "repo", "plain"}, ".");
  EXPECT_THAT(refusal({"--formats", "tar"}, "plain"),
              AllOf(HasSubstr("submodule deps/lib is missing"), HasSubstr("git submodule update")));
  EXPECT_THAT(list("plain/dist"), IsEmpty());
  removeTree(at("lib"));
  EXPECT_THAT(refusal({"-s", "file://" + at("repo").native()}), HasSubstr("submodule deps/lib is missing"));

  put("plain/.gitattributes", "deps/lib export-ignore\n");
  commit("Leave it out", "plain");
  EXPECT_THAT(describe(tarball({}, "plain")), Not(HasSubstr("deps/lib")));
}

TEST_F(Export, AnLfsPointerIsAnError) {
  put("repo/data.bin", "version https://git-lfs.github.com/spec/v1\noid sha256:" + std::string(64, 'a') + "\nsize 9\n");
  commitVersion("1.0", "1");
  EXPECT_THAT(refusal({"--formats", "tar"}), HasSubstr("data.bin is a Git LFS pointer"));
}

TEST_F(Export, ADamagedObjectIsAnError) {
  put("repo/file", "content");
  commitVersion("1.0", "1");
  const std::string id = git({"rev-parse", "HEAD:file"});
  const fs::path object = fs::path("repo/.git/objects") / id.substr(0, 2) / id.substr(2);
  fs::remove(at(object));
  put(object, "rubbish");
  EXPECT_THAT(refusal({"--formats", "tar", "-r", "HEAD"}), HasSubstr("git fsck"));
}

}  // namespace
}  // namespace berth::test
