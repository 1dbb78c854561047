#include "buildtools/delta/delta.hpp"

#include <random>

#include "buildtools/delta/elf/x86.hpp"
#include "common/sha256.hpp"
#include "tests/support/scratch.hpp"

namespace berth::test {
namespace {

using delta::applyDelta;
using delta::makeDelta;

std::string noise(size_t size, unsigned seed, unsigned letters = 256) {
  std::mt19937 random(seed);
  std::string bytes(size, '\0');
  std::ranges::generate(bytes, [&] { return static_cast<char>(random() % letters); });
  return bytes;
}

// The delta's size, once it is known to work.
size_t roundTrip(const std::string& old, const std::string& wanted) {
  const std::string delta = makeDelta(old, wanted);
  EXPECT_TRUE(applyDelta(old, delta) == wanted);
  return delta.size();
}

TEST(Deltas, AnyEditsComeBack) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    const std::string old = noise(random() % (1U << (seed % 15)), seed, 1U << (seed % 9));
    std::string wanted = old;
    for (size_t edits = random() % 20; edits > 0; --edits) {
      const std::string inserted =
          random() % 2 == 0 ? noise(random() % 40, seed + 1) : old.substr(random() % (old.size() + 1), random() % 300);
      wanted.replace(random() % (wanted.size() + 1), random() % 60, inserted);
    }
    SCOPED_TRACE(seed);
    roundTrip(old, wanted);
  }
}

TEST(Deltas, TheSizeFollowsTheChange) {
  const std::string old = noise(2'000'000, 1);
  EXPECT_LT(roundTrip("", ""), 10);
  EXPECT_LT(roundTrip(old, ""), 16);
  EXPECT_LT(roundTrip(old, old), 10);
  EXPECT_LT(roundTrip(old, old.substr(700'000) + "new" + old.substr(0, 700'000)), 40);
  EXPECT_LT(roundTrip(old, old + noise(300'000, 2)), 301'000);
  EXPECT_LT(roundTrip(old, std::string(3'000'000, 'x')), 150);
  const std::string bits = noise(1'200'000, 3, 2);
  EXPECT_LT(roundTrip(bits, bits.substr(500'000) + bits.substr(0, 500'000)), 40);
  std::string shifted = old;
  for (size_t i = 0; i < shifted.size(); i += 12) {
    shifted[i] = static_cast<char>(shifted[i] + 5);
  }
  EXPECT_LT(roundTrip(old, shifted), 200);
  std::string table = noise(50'000, 4, 100);
  const std::string oldTable = table;
  for (size_t i = 20'000; i < 24'000; ++i) {
    table[i] = static_cast<char>(table[i] + (i % 5 < 3 ? 7 * (1 + (i % 5)) : 0));
  }
  EXPECT_LT(roundTrip(oldTable, table), 200);
}

TEST(Deltas, AWrongOrDamagedInputIsRefused) {
  const std::string old = noise(3000, 1, 16);
  const std::string wanted = old.substr(0, 1000) + noise(100, 2, 16) + old.substr(1050);
  const std::string delta = makeDelta(old, wanted);
  EXPECT_THAT(errorOf([&] { applyDelta(wanted, delta); }), HasSubstr("another old file"));
  EXPECT_THAT(errorOf([&] { applyDelta(old, old); }), HasSubstr("not a delta"));
  EXPECT_THAT(errorOf([&] { applyDelta(old, "\xBF\x02....."); }), HasSubstr("has format 2"));
  EXPECT_THAT(errorOf([&] { applyDelta(old, delta, wanted.size() - 1); }), HasSubstr("damaged"));
  EXPECT_THAT(errorOf([&] { applyDelta(old, delta + "more"); }), HasSubstr("damaged"));
  for (size_t i = 0; i < delta.size(); ++i) {
    std::string changed = delta;
    changed[i] = static_cast<char>(changed[i] ^ 0x80);
    EXPECT_NE(errorOf([&] { applyDelta(old, delta.substr(0, i)); }), "no error") << i;
    EXPECT_NE(errorOf([&] { applyDelta(old, changed, 1 << 20); }), "no error") << i;
  }
}

// From nothing to a small build of the fixture program, to its fixed build, to a gzip file, and to another.
TEST(Deltas, Format1StillApplies) {
  std::string file;
  for (const char* name : {"1", "2", "3", "4"}) {
    file = applyDelta(file, readFile(sourceFolder() / "tests/delta/fixtures/format1" / name));
  }
  EXPECT_EQ(sha256(file), "ef7d296a3109c1eee8a8c7c466bce55838b6e9d636358d422cde677299dbf444");
}

TEST(Deltas, InstructionsAreSplitAsTheManualSays) {
  const delta::X86Machine& machine = delta::X86Machine::instance();
  for (const char* hex : {"c3", "e801020304", "0f8401020304", "488d0501020304", "48b80102030405060708", "66b80102",
                          "c7050102030405060708", "f6c101", "f7d8", "8b042501020304", "8b442408", "660f3a0fc108",
                          "f30f1efa", "c5fd6f0501020304", "c4e37d18c101", "62f17c481007", "c5f877"}) {
    const std::string bytes = fromHex(hex);
    delta::X86Machine::State state = 0;
    for (size_t i = 0; i < bytes.size(); ++i) {
      state = machine.next(state, static_cast<uint8_t>(bytes[i]));
      EXPECT_EQ(state == 0, i + 1 == bytes.size()) << hex << " at " << i;
    }
  }
}

TEST(Deltas, LanesFindTheStatesOfAPlainWalk) {
  const delta::X86Machine& machine = delta::X86Machine::instance();
  delta::X86Machine::State plain = 0;
  delta::X86Machine::State state = 0;
  delta::X86Machine::Trace trace;
  for (unsigned seed = 1; seed <= 60; ++seed) {
    std::mt19937 random(seed);
    // In zeros, two walks that are out of step stay so.
    std::vector<uint8_t> code(seed % 4 == 0 ? random() % trace.size() : trace.size());
    std::generate_n(code.begin(), seed % 3 == 0 ? code.size() / 100 : code.size(), random);
    machine.walk(code, state, trace);
    for (size_t at = 0; at < code.size(); ++at) {
      ASSERT_EQ(trace.at(at), plain) << "seed " << seed << ", byte " << at;
      plain = machine.next(plain, code[at]);
    }
    ASSERT_EQ(state, plain) << "seed " << seed;
  }
}

class ProgramDeltas : public Scratch {
 protected:
  std::pair<std::string, std::string> compile(const Arguments& options) {
    const Arguments compiler =
        Arguments{"g++", "-std=c++23", "-O1", "-x", "c++", sourceFolder() / "tests/delta/fixtures/program.cpp.txt"} +
        options;
    run(compiler + Arguments{"-o", "old"});
    run(compiler + Arguments{"-DFIXED", "-o", "new"});
    return {get("old"), get("new")};
  }

  // With its magic number spoilt, a program is taken for plain bytes.
  static size_t unaidedSize(const std::string& old, const std::string& wanted) {
    return roundTrip("x" + old.substr(1), "x" + wanted.substr(1));
  }
};

TEST_F(ProgramDeltas, MovedAddressesCostLittle) {
  for (const Arguments& options : {Arguments{"-pie"}, Arguments{"-fno-pie", "-no-pie", "-s"},
                                   Arguments{"-fPIC", "-shared", "-Wl,-z,pack-relative-relocs,-z,now"}}) {
    const auto [old, wanted] = compile(options);
    EXPECT_LT(3 * roundTrip(old, wanted), 2 * unaidedSize(old, wanted)) << options[0];
  }
}

TEST_F(ProgramDeltas, AMangledProgramStillComesBack) {
  const auto [old, wanted] = compile({"-s"});
  std::mt19937 random(1);
  const auto mangled = [&](std::string bytes) {
    for (int i = 0; i < 6; ++i) {  // mostly in the headers and tables at either end
      const size_t offset = random() % (i == 0 ? bytes.size() : 2048);
      bytes[i % 2 == 0 ? offset : bytes.size() - 1 - offset] = static_cast<char>(random());
    }
    return bytes;
  };
  for (int round = 0; round < 40; ++round) {
    roundTrip(mangled(old), mangled(wanted));
  }
}

TEST_F(ProgramDeltas, GzipFilesAreComparedByTheirText) {
  std::string text;
  for (const char* file : {"LICENSE", "docs/releasing.md", "docs/settings.md", "tests/patch/install_test.cpp"}) {
    text += readFile(sourceFolder() / file);
  }
  text += toHex(noise(60'000, 1));  // for several blocks
  for (const std::string level : {"-9n", "-6", "-1"}) {
    const auto zipped = [&](const std::string& plain) { return capture(command({"gzip", level}), plain).output; };
    const size_t size = roundTrip(zipped(text), zipped("A new entry on top.\n" + text));
    EXPECT_EQ(size < 500, level != "-1") << level << ": " << size;
    roundTrip(zipped("short"), zipped(""));
    roundTrip(zipped(text), zipped(text).substr(0, 999) + zipped("two"));
  }
}

TEST_F(ProgramDeltas, AGzipFileIsHeldToTheSizeLimit) {
  const std::string text = readFile(sourceFolder() / "LICENSE");
  const std::string old = capture(command({"gzip", "-9n"}), text).output;
  const std::string wanted = capture(command({"gzip", "-9n"}), "A new entry on top.\n" + text).output;
  const std::string delta = makeDelta(old, wanted);
  EXPECT_TRUE(applyDelta(old, delta, wanted.size()) == wanted);
  EXPECT_THAT(errorOf([&] { applyDelta(old, delta, wanted.size() - 1); }), HasSubstr("damaged"));
}

TEST_F(ProgramDeltas, TheCommandMakesAndApplies) {
  put("old", "#!/bin/sh\necho old\n", true);
  put("new", "#!/bin/sh\necho new\n");
  berth({"delta", "old", "new", "delta"}, ".");
  berth({"delta", "--apply", "old", "delta", "result"}, ".");
  EXPECT_EQ(run({"./result"}), "new");
  EXPECT_THAT(refusal({"delta", "--apply", "new", "delta", "wrong"}, "."), HasSubstr("another old file"));
  EXPECT_FALSE(fs::exists(at("wrong")));
  EXPECT_THAT(refusal({"delta", "old", "new", "new"}, "."), HasSubstr("both an input and the output"));
  EXPECT_THAT(refusal({"delta", "old", "tmp", "delta"}, "."), HasSubstr("tmp is not a file"));
}

}  // namespace
}  // namespace berth::test
