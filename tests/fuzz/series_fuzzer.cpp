#include "buildtools/release/project/series.hpp"
#include "tests/fuzz/fuzzer.hpp"

// No name leads out of the folder or passes for an option, and the mark fits in a Release.
void fuzz(const std::string& input) {
  const auto series = berth::release::Series::read([&](const std::string&) { return input; });
  for (const auto& [name, level] : series.patches) {
    promise(!name.starts_with('/') && !name.starts_with('-') && !("/" + name).contains("/.."));
    promise(level.size() == 3 && level.starts_with("-p"));
  }
  promise(series.mark.empty() == series.patches.empty() && !series.mark.contains('-'));
}
