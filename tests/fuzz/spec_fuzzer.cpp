#include "buildtools/release/project/spec.hpp"
#include "tests/fuzz/fuzzer.hpp"

// A tarball that is packed again is stamped again, and has to stay the same.
void fuzz(const std::string& input) {
  const auto stamp = [](const std::string& text) {
    return berth::release::stampSpec(text, "demo", {"2.0", "0rc1"}, "demo.tar.gz");
  };
  const std::string once = stamp(input);
  promise(stamp(once) == once);
}
