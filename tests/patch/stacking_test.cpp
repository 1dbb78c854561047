#include <random>

#include "tests/support/patching.hpp"

namespace berth::test {
namespace {

// A tree is named after the versions of its three files: 100 has a=1, b=0 and c=0.
class Stacking : public Patching {
 protected:
  Stacking() { copyTree(version("000"), "top"); }

  [[nodiscard]] std::string version(const std::string& digits) const {
    for (size_t i = 0; i < 3; ++i) {
      put(fmt::format("{}/bin/{}", digits, "abc"[i]), std::string(100, 'x') + digits[i]);
    }
    return digits;
  }

  [[nodiscard]] std::string patch(int build, const std::string& from, const std::string& to,
                                  const std::string& more = "", const Arguments& options = {}) const {
    return makePatch(build, version(from), version(to), more, options);
  }

  [[nodiscard]] std::string now() const {
    return {get("top/bin/a").back(), get("top/bin/b").back(), get("top/bin/c").back()};
  }
};

TEST_F(Stacking, IndependentPatchesRollBackInAnyOrder) {
  put("100/lib/one", "");
  put("010/lib/two", "");
  patchinstall({patch(1, "000", "100"), patch(2, "000", "010")});
  EXPECT_EQ(now(), "110");
  patchinstall({"-r", "1"});
  EXPECT_EQ(now(), "010");
  patchinstall({"-r", "2"});
  EXPECT_EQ(tree("top"), tree("000"));
}

TEST_F(Stacking, TheMessageGivesTheOrder) {
  const Arguments chain = {patch(1, "000", "100"), patch(2, "100", "200"), patch(3, "000", "010", "requires = ['F2']"),
                           patch(4, "000", "001")};
  EXPECT_THAT(refused({chain[0], chain[2]}), HasSubstr("it requires F2; install that first"));
  patchinstall(Arguments{"-c"} + chain);
  patchinstall(chain);
  EXPECT_THAT(refused({"-r", "1"}), HasSubstr("roll back in this order: 3 2 1"));
  patchinstall({"-r", "3", "2", "1"});
  EXPECT_EQ(now(), "001");
}

TEST_F(Stacking, ConflictsAreNamed) {
  patchinstall({patch(1, "000", "100", "fixes = ['A', 'B']")});
  EXPECT_THAT(refused({patch(2, "000", "200")}), HasSubstr("bin/a: conflicts with build 1"));
  EXPECT_THAT(refused({patch(2, "000", "200", "", {"--full"})}), HasSubstr("bin/a: conflicts with build 1"));
  EXPECT_THAT(refused({patch(3, "000", "010", "fixes = ['B', 'C']")}), HasSubstr("both have fix B"));
  EXPECT_THAT(refused({patch(1, "000", "010")}), HasSubstr("another patch with build number 1"));
}

TEST_F(Stacking, ACumulativePatchInstallsOverThoseItSupersedes) {
  const Arguments earlier = {patch(1, "000", "101"), patch(2, "101", "201")};
  for (const Arguments& options : {Arguments{}, Arguments{"--full"}}) {
    const std::string cumulative = patch(3, "000", "310", "supersedes = [1, 2]", options);
    for (size_t count = 0; count <= 2; ++count) {
      copyTree("000", "top");
      for (size_t i = 0; i < count; ++i) {
        patchinstall({earlier[i]});
      }
      const std::string before = tree("top", true);
      patchinstall({cumulative});
      EXPECT_EQ(now(), "310") << count;
      pversions({"--verify"});
      EXPECT_THAT(patchinstall({earlier[0]}), HasSubstr("already installed"));
      patchinstall({"-r", "3"});
      EXPECT_EQ(tree("top", true), before);
    }
  }
}

TEST_F(Stacking, OneMadeOnTopOfASupersededPatchKeepsItsFiles) {
  patchinstall({patch(1, "000", "101"), patch(2, "101", "201", "fixes = ['F1', 'F2']")});
  EXPECT_EQ(now(), "201");
  EXPECT_THAT(pversions(), HasSubstr("(superseded by 2)"));
}

TEST_F(Stacking, OneThatLacksASupersededPatchsFilesDoesNotStandForIt) {
  patchinstall({patch(2, "100", "110", "supersedes = [1]")});
  patchinstall({patch(1, "000", "100")});
  EXPECT_EQ(now(), "110");
}

TEST_F(Stacking, APatchGoesInAgainAfterAReinstall) {
  const std::string file = patch(1, "000", "110");
  patchinstall({file});
  run({"cp", "--remove-destination", "000/bin/a", "top/bin"});
  put("top/bin/b", "odd");
  EXPECT_THAT(refused({file}), HasSubstr("have changed since:\n  bin/a\n  bin/b\n"));
  run({"cp", "--remove-destination", "000/bin/b", "top/bin"});
  patchinstall({file});
  EXPECT_EQ(now(), "110");
  patchinstall({"-r", "F1"});
  EXPECT_THAT(pversions(), HasSubstr("Installed patches: none"));
}

TEST_F(Stacking, AReinstallUndoesAWholeStack) {
  put("100/lib/added", "");
  put("210/lib/added", "");
  const Arguments chain = {patch(1, "000", "100"), patch(2, "100", "210", "requires = [1]")};
  patchinstall(chain);
  run({"cp", "-a", "--remove-destination", "000/.", "top"});
  EXPECT_THAT(refused({chain[1]}), HasSubstr("it requires 1"));
  patchinstall({chain[0]});
  EXPECT_EQ(tree("top"), tree("100"));
  patchinstall({"-r", "1"});
  EXPECT_EQ(tree("top"), tree("000"));
}

TEST_F(Stacking, APatchCanBeForgottenAfterARebuild) {
  const std::string file = patch(1, "000", "100", "", {"--full"});
  patchinstall({file});
  put("top/bin/a", "built again");
  EXPECT_THAT(refused({file}), HasSubstr("--forget 1"));
  patchinstall({"--forget", "1"});
  EXPECT_EQ(get("top/bin/a"), "built again");
  patchinstall({file});
  EXPECT_EQ(now(), "100");
}

TEST_F(Stacking, APatchOnTopOfACumulativeOneKeepsItsFixes) {
  patchinstall({patch(1, "000", "110"), patch(2, "000", "102", "supersedes = [1]"),
                patch(3, "102", "132", "supersedes = [1, 2]")});
  EXPECT_EQ(now(), "132");
}

TEST_F(Stacking, AFileIsNotRevertedOnAGuess) {
  patchinstall({patch(2, "000", "120")});
  EXPECT_THAT(refused({patch(3, "100", "130", "supersedes = [2]")}), HasSubstr("bin/a: build 2 changed it"));
}

TEST_F(Stacking, AWithdrawnChangeGoesInAnyOrderOfInstall) {
  patchinstall({patch(2, "100", "120"), patch(1, "000", "100"), patch(3, "000", "300", "supersedes = [1, 2]")});
  EXPECT_EQ(now(), "300");
}

TEST_F(Stacking, ACumulativePatchUndoesOnlyTheModesThatPatchesSet) {
  run({"chmod", "4755", version("110") + "/bin/a", version("220") + "/bin/a"});
  patchinstall({patch(1, "000", "110"), patch(2, "110", "220")});
  run({"chmod", "600", "top/bin/b"});
  patchinstall({patch(3, "000", "330", "supersedes = [1, 2]")});
  EXPECT_EQ(run({"stat", "-c", "%a", "top/bin/a", "top/bin/b"}), run({"stat", "-c", "%a", "330/bin/a"}) + "\n600");
}

// A chain of three patches, then a cumulative one from any tree of the chain. Paths come, go and change their kind.
TEST_F(Stacking, AnyChainEndsInItsLastTreeAndUnwinds) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    const auto name = [&](size_t i) { return fmt::format("s{}t{}", seed, i); };
    for (size_t i = 0; i < 5; ++i) {
      put(name(i) + "/stamp", std::to_string(i));
      for (const std::string path : {"/a", "/b", "/c"}) {
        const std::array<std::string, 3> forms = {"", "/x", "/y/z"};
        if (const size_t form = random() % 5; form < 3) {
          put(name(i) + path + forms.at(form), std::to_string(random() % 2));
        } else if (form == 3) {
          fs::create_symlink("stamp", at(name(i) + path));
        }
      }
    }
    copyTree(name(0), "top");
    const std::string old = tree("top", true);
    patchinstall({makePatch(1, name(0), name(1)), makePatch(2, name(1), name(2)), makePatch(3, name(2), name(3))});
    patchinstall({makePatch(4, name(seed % 4), name(4), "supersedes = [1, 2, 3]")});
    EXPECT_EQ(tree("top"), tree(name(4)));
    pversions({"--verify"});
    patchinstall({"-r", "4"});
    EXPECT_EQ(tree("top"), tree(name(3)));
    patchinstall({"-r", "3", "2", "1"});
    EXPECT_EQ(tree("top", true), old);
  }
}

TEST_F(Stacking, ProductVersionAndBuildAreChecked) {
  const auto identify = [&](const std::string& top, const std::string& from = "1.0", const std::string& to = "1.0") {
    put(top + "/share/demo/product.json",
        replaceAll(
            R"({"format": 1, "berth-product": {"name": "demo", "version": "1.0", "architecture": "x86_64", "prefix": "/opt",
                       "options": {"WITH_PAM": "ON"}, "site-patches": []}})",
            from, to));
  };
  identify("000");
  identify("100");
  const std::string exact = patch(1, "000", "100");
  const std::string full = patch(2, "000", "100", "", {"--full"});
  EXPECT_THAT(refused({exact}), HasSubstr("this tree has no share/demo/product.json"));
  for (const auto& [from, to, file, message] : std::vector<std::array<std::string, 4>>{
           {"demo", "other", exact, "for the product demo, and this tree holds other"},
           {"1.0", "1.1", exact, "for version 1.0, and this tree holds 1.1"},
           {"x86_64", "aarch64", exact, "for the x86_64 architecture"},
           {"/opt", "/srv", full, "prefix /opt, and this tree with /srv"},
           {"PAM", "X11", full, "option WITH_PAM ON, and this tree with none"},
           {"[]", R"(["local.diff"])", full, "site patches none, and this tree with local.diff"}}) {
    identify("top", from, to);
    EXPECT_THAT(refused({file}), HasSubstr(message));
  }
  identify("top");
  put("top/bin/a", "built here");
  EXPECT_THAT(refused({exact}), HasSubstr("bin/a: expected"));
  patchinstall({full});
  EXPECT_EQ(now(), "100");
  EXPECT_THAT(pversions(), HasSubstr("Base version:  1.0"));
  identify("top", "1.0", "2.0");  // an upgrade
  EXPECT_THAT(pversions(), HasSubstr("Installed patches: none"));
}

TEST_F(Stacking, AFullPatchNeedsItsLibraries) {
  put("lib.c", "int f(void) { return 0; }");
  put("main.c", "int f(void); int main(void) { return f(); }");
  const auto library = [&](const std::string& symbolVersion) {
    put("versions", symbolVersion + " { f; };");
    run({"gcc", "-shared", "-fPIC", "lib.c", "-Wl,--version-script=versions", "-o", "libneeded.so"});
  };
  library("V2");
  run({"gcc", "main.c", "-L.", "-lneeded", "-o", version("100") + "/bin/program"});
  const std::string file = patch(1, "000", "100", "", {"--full"});
  EXPECT_THAT(refused({file}), AllOf(HasSubstr("needs the library libneeded.so"), Not(HasSubstr("libc.so"))));
  environment["LD_LIBRARY_PATH"] = at(".");
  library("V1");
  EXPECT_THAT(refused({file}), HasSubstr("needs a newer libneeded.so, with V2"));
  library("V2");
  patchinstall({file});
  run({"top/bin/program"});
}

}  // namespace
}  // namespace berth::test
