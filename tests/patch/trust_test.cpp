#include <unistd.h>

#include "buildtools/patch/commands/site.hpp"
#include "buildtools/patch/install/install.hpp"
#include "common/sha256.hpp"
#include "tests/support/patching.hpp"

namespace berth::test {
namespace {

class Trust : public Patching {
 protected:
  Trust() { makeTrees(); }

  void trust(const std::string& key) const {
    put("key.asc", run({"gpg", "--armor", "--export", key}));
    patchinstall({"--trust", "key.asc"});
  }

  // A copy of a patch, with some text of its manifest replaced.
  [[nodiscard]] std::string altered(const std::string& file, const std::string& from, const std::string& to) const {
    patch::Patch patch = patch::readPatch(at(file));
    EXPECT_THAT(patch.manifestText, HasSubstr(from));
    patch.manifestText = replaceAll(patch.manifestText, from, to);
    put("altered.patch", patch.bytes());
    return "altered.patch";
  }
};

TEST_F(Trust, OnlyATrustedSignatureWillDo) {
  const std::string key = makeKey();
  EXPECT_THAT(capture(command(program("patchinstall") + Arguments{"--silent", makePatch(1)})).errors,
              HasSubstr("it is not signed"));
  const std::string file = makePatch(1, "old", "new", "", {"--sign", key});
  EXPECT_THAT(refused({file}), HasSubstr("which this tree does not trust"));
  EXPECT_THAT(refused({"--trust", "fix.toml"}), HasSubstr("holds no OpenPGP key"));
  trust(key);
  EXPECT_THAT(patchinstall({"--keys"}), HasSubstr(key));
  EXPECT_THAT(patchinstall({"--keys", "--json"}), HasSubstr(R"("name": ")" + key));
  EXPECT_THAT(refused({altered(file, "Fix number", "Fox number")}), HasSubstr("its signature is bad"));
  patch::Patch swapped = patch::readPatch(at(file));
  swapped.payload.back() ^= 1;
  put("swapped.patch", swapped.bytes());
  EXPECT_THAT(refused({"swapped.patch"}), HasSubstr("does not match its manifest"));

  run(program("patchinstall") + Arguments{"--silent", file});
  patchinstall({"--revoke", key});
  EXPECT_EQ(patchinstall({"--keys"}), "");
  patchinstall({"-r", file});
  EXPECT_THAT(refused({file}), HasSubstr("does not trust"));
}

TEST_F(Trust, RollbackWorksAfterTheKeyHasExpired) {
  makeKey();
  run({"gpg", "--batch", "--passphrase", "", "--faked-system-time=1500000000!", "--quick-generate-key",
       "old@example.org", "ed25519", "sign", "never"});
  const std::string file = makePatch(1, "old", "new", "", {"--sign", "old@example.org"});
  trust("old@example.org");
  patchinstall({file});
  run({"gpg", "--batch", "--faked-system-time=1500001000!", "--quick-set-expire",
       patchinstall({"--keys"}).substr(0, 40), "1d"});
  trust("old@example.org");
  EXPECT_THAT(patchinstall({"--keys"}), HasSubstr("(expired)"));
  patchinstall({"-r", file});
  EXPECT_THAT(refused({file}), HasSubstr("which has expired"));
  EXPECT_THAT(
      refusal({"patch", "--from", "old", "--to", "new", "--fix", "fix.toml", "-o", "x", "--sign", "old@example.org"},
              "."),
      HasSubstr("that can sign today"));
}

TEST_F(Trust, StateThatOthersCouldReplaceIsRefused) {
  const std::string key = makeKey();
  const std::string file = makePatch(1, "old", "new", "", {"--sign", key});
  trust(key);
  patchinstall({file});
  for (const std::string& path :
       Arguments{"patch", "patch/history.json", "patch/transactions/1.json", "patch/store/1/old", "patch/keys"}) {
    const Arguments action = path == "patch/keys" ? Arguments{file} : Arguments{"-r", "1"};
    fs::permissions(at("top") / path, fs::perms::group_write, fs::perm_options::add);
    EXPECT_THAT(refused(action), HasSubstr(path + " can be written by others"));
    fs::permissions(at("top") / path, fs::perms::group_write, fs::perm_options::remove);
    if (::geteuid() == 0) {
      run({"chown", "65534", at("top") / path});
      EXPECT_THAT(refused(action), HasSubstr(path + " belongs to nobody"));
      run({"chown", "0", at("top") / path});
    }
  }
}

TEST_F(Trust, NothingIsWrittenOutsideTheTree) {
  fs::create_directory(at("outside"));
  copyTree("old", "next");
  fs::create_symlink(at("outside"), at("next/lib/y"));
  put("next/lib/z", "new");
  const std::string file = makePatch(1, "old", "next");
  for (const auto& [path, message] : std::map<std::string, std::string>{{"lib/y/../../../outside/z", "not a plain one"},
                                                                        {at("outside/z"), "not a plain one"},
                                                                        {"lib/y%2f..%2fz", "not a plain one"},
                                                                        {"lib/y/z", "lies below a link"},
                                                                        {"lib/y", "listed twice"},
                                                                        {"patch/keys/mine", "among the tree's keys"}}) {
    EXPECT_THAT(refused({altered(file, "\"lib/z\"", "\"" + path + "\"")}), HasSubstr(message)) << path;
  }
  removeTree(at("top/lib"));
  fs::create_symlink(at("outside"), at("top/lib"));
  EXPECT_THAT(refused({file}), HasSubstr("lib: expected a folder, found a link"));
  EXPECT_THAT(list("outside"), IsEmpty());
}

TEST_F(Trust, APackagedInstallKeepsToItsOwnPaths) {
  for (const char* path :
       {"usr/bin/berth-build", "usr/share/berth/data", "usr/bin/sudo", "usr/share/berthless", "usr/lib/x/berth"}) {
    put(fs::path("before") / path, "old");
    put(fs::path("after") / path, "new");
  }
  patch::RealDisk disk(at("before"));
  const patch::Tree root(disk, true);
  fs::create_directories(at("before/var/lib"));
  patch::Situation situation(root);
  const patch::Patch patch = patch::readPatch(at(makePatch(1, "before", "after")));
  EXPECT_THAT(errorOf([&] { patch::planInstall(patch, "", situation, false); }),
              testing::EndsWith(":\n  usr/bin/sudo: is outside the product's own paths\n  usr/lib/x/berth: is outside "
                                "the product's own paths\n"
                                "  usr/share/berthless: is outside the product's own paths\nNothing was changed."));
}

TEST_F(Trust, LimitsAndLiesAreRefused) {
  const std::string file = makePatch(1);
  EXPECT_THAT(refused({altered(file, "\"size\":5003", "\"size\":5000000000")}), HasSubstr("over the limit of 2 GiB"));
  EXPECT_THAT(refused({altered(file, "\"format\":1", "\"format\":2")}), HasSubstr("has format 2"));
  EXPECT_THAT(refused({altered(file, "\"full\":false", "\"full\":" + std::string(1 << 20, '['))}), HasSubstr("nested"));
  EXPECT_THAT(refused({altered(file, "\"full\":false", std::string(patch::kManifestLimit, ' '))}),
              HasSubstr("over the limit"));
  EXPECT_THAT(refused({altered(file, "Fix number", "\\u001b[2J")}), HasSubstr("no control characters"));
  EXPECT_THAT(refused({altered(file, sha256(get("new/bin/daemon")), sha256("other"))}),
              HasSubstr("cannot make bin/daemon"));
  EXPECT_THAT(refused({"fix.toml"}), HasSubstr("not a patch"));
}

TEST_F(Trust, AFileCutAtAnyByteIsRefused) {
  const std::string whole = get(makePatch(1));
  for (size_t size = 0; size < whole.size(); ++size) {
    const File cut = File::inMemory();
    cut.write(whole.substr(0, size));
    cut.rewind();
    EXPECT_THAT(errorOf([&] { patch::Patch::read(cut, {}); }), HasSubstr("damaged")) << size;
  }
}

}  // namespace
}  // namespace berth::test
