#include "buildtools/release/project/bump.hpp"
#include "buildtools/release/project/meta.hpp"
#include "tests/fuzz/fuzzer.hpp"

using berth::release::Meta;
using berth::release::Version;

void fuzz(const std::string& input) {
  const Meta meta(input, "META");
  promise(meta.textWith(meta.version()) == input);
  const Version other{"3.04", "0rc1"};
  try {
    promise(Meta(meta.textWith(other, "2030-01-02"), "META").version().text() == other.text());
  } catch (const berth::Error&) {
    promise(false);
  }
  for (const char* word : {"micro", "rc", "rebuild"}) {
    promise(berth::release::bumpVersion(meta.version(), {word}) > meta.version());
  }
}
