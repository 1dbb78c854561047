#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using Files = Scratch;

TEST_F(Files, ReplacingKeepsTheModeAndFollowsALink) {
  put("real", "old", true);
  fs::create_symlink("real", at("link"));
  replaceFile(at("link"), "new");
  EXPECT_TRUE(fs::is_symlink(at("link")));
  EXPECT_EQ(get("real"), "new");
  EXPECT_EQ(fs::status(at("real")).permissions(), static_cast<fs::perms>(0755));
}

TEST_F(Files, AnEndlessFileIsRefused) {
  EXPECT_THAT(errorOf([] { readFile("/dev/zero"); }), HasSubstr("/dev/zero is over the limit of 16 MiB"));
}

TEST_F(Files, ReadOnlyFoldersAreRemoved) {
  put("tree/a/b/file", "");
  fs::permissions(at("tree/a/b"), fs::perms::none);
  fs::permissions(at("tree/a"), fs::perms::owner_read | fs::perms::owner_exec);
  EXPECT_TRUE(removeTree(at("tree")));
  EXPECT_FALSE(fs::exists(at("tree")));
}

}  // namespace
}  // namespace berth::test
