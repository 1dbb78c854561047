#include "buildtools/release/git/blob_reader.hpp"
#include "buildtools/release/git/pack_format.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

class BlobReading : public Scratch {
 protected:
  // Versions of a file that git will store as a chain of deltas.
  void commitHistory() {
    std::string text;
    for (unsigned line = 0; line < 20'000; ++line) {
      text += fmt::format("{}\n", line * 2654435761U);
    }
    for (size_t version = 0; version < 8; ++version) {
      text.insert(version * 20'011, fmt::format("version {}\n", version));
      put("repo/file", text);
      commit();
      contents[git({"rev-parse", "HEAD:file"})] = text;
    }
  }

  void expectAllRead() const {
    release::BlobReader reader(at("repo/.git/objects"));
    for (const auto& [id, text] : contents) {
      EXPECT_TRUE(reader.has(id));
      const auto bytes = reader.read(id);
      EXPECT_TRUE(bytes && *bytes == text) << id;
    }
  }

  std::map<std::string, std::string> contents;
};

TEST_F(BlobReading, ReadsLooseObjectsAndBothKindsOfDelta) {
  for (const std::string format : {"sha1", "sha256"}) {
    removeTree(at("repo"));
    contents.clear();
    git({"init", "--object-format=" + format, "repo"}, ".");
    commitHistory();
    expectAllRead();
    for (const std::string byOffset : {"true", "false"}) {
      git({"-c", "repack.useDeltaBaseOffset=" + byOffset, "repack", "-adf"});
      EXPECT_THAT(git({"verify-pack", "-s", find("repo/.git/objects/pack", ".idx")}), HasSubstr("chain length"));
      expectAllRead();
    }
  }
}

TEST_F(BlobReading, ReadsOffsetsInTheLargeTable) {
  commitHistory();
  git({"repack", "-ad"});
  fs::remove(find("repo/.git/objects/pack", ".idx"));
  git({"index-pack", "--index-version=2,100", find("repo/.git/objects/pack", ".pack")});
  expectAllRead();
}

TEST_F(BlobReading, ADamagedPackNeverGivesWrongBytes) {
  commitHistory();
  git({"repack", "-ad"});
  const fs::path pack = find("repo/.git/objects/pack", ".pack");
  const std::string intact = get(pack);
  size_t refused = 0;
  for (size_t offset = intact.size() - 2000; offset < intact.size(); offset += 23) {
    std::string damaged = intact;
    damaged[offset] = static_cast<char>(~damaged[offset]);
    fs::remove(pack);
    put(pack, damaged);
    release::BlobReader reader(at("repo/.git/objects"));
    for (const auto& [id, text] : contents) {
      const auto bytes = reader.read(id);
      EXPECT_TRUE(!bytes || *bytes == text) << offset;
      refused += bytes ? 0U : 1U;
    }
  }
  EXPECT_GT(refused, 0);
}

TEST(PackDeltas, ACutOffDeltaIsRefusedAtEveryByte) {
  const std::string delta = "\x06\x05\x91\x02\x03\x02xy";
  EXPECT_EQ(release::applyPackDelta("abcdef", delta, 5), "cdexy");
  EXPECT_THROW(release::applyPackDelta("abcdef", delta, 4), Error);
  for (size_t size = 0; size < delta.size(); ++size) {
    EXPECT_THROW(release::applyPackDelta("abcdef", delta.substr(0, size), 5), Error);
  }
}

}  // namespace
}  // namespace berth::test
