#include "buildtools/release/project/news.hpp"
#include "tests/fuzz/fuzzer.hpp"

using berth::release::News;

// What bump opens, tag has to find.
void fuzz(const std::string& input) {
  const berth::release::Version version{"77.1", "0rc2"};
  const std::string opened = News(input, "demo", "NEWS").textWithSection(version, {"New."}, "2030-01-02");
  promise(News(opened, "demo", "NEWS").section(version).has_value());
}
