#include "buildtools/release/git/pack_format.hpp"
#include "tests/fuzz/fuzzer.hpp"

// The first byte chooses the parser.
void fuzz(const std::string& input) {
  if (input.empty()) {
    return;
  }
  const std::string rest = input.substr(1);
  if (input[0] == 'd') {
    promise(berth::release::applyPackDelta(std::string(100, 'b'), rest, 4096).size() <= 4096);
  } else if (input[0] == 'e') {
    promise(berth::release::PackEntry::parse(rest, 20).headerSize <= rest.size());
  } else {
    berth::release::findInPackIndex(std::string("\377tOc\0\0\0\2", 8) + rest, std::string(20, input[0]));
  }
}
