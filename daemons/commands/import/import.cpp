#include <algorithm>

#include "common/text.hpp"
#include "daemons/commands/import/translation.hpp"
#include "daemons/commands/program.hpp"
#include "daemons/host/flags.hpp"

namespace berth::commands {
namespace {

constexpr Usage kUsage{
    "berth import FILE...\n\n"
    "Prints a berth.conf made from slurm.conf, maui.cfg, lsf.conf or a PBS mom's config. Each of their\n"
    "lines stands there as a comment, with its translation, or why it is not needed or unsupported.",
    "berth import /etc/slurm/slurm.conf > berth.conf\nberth import maui.cfg mom_priv/config > berth.conf"};

void summarize(const std::string& name, const Translation& file) {
  std::array<size_t, 3> counts{};
  for (const Statement& statement : file.statements) {
    const bool isNeedless = statement.lines.empty() && !statement.needless.empty();
    ++counts.at(statement.unsupported.empty() ? static_cast<size_t>(isNeedless) : 2);
    for (const std::string& reason : statement.unsupported) {
      inform(printable(fmt::format("{}: unsupported: {}", statement.place, reason)));
    }
  }
  inform(fmt::format("{}: {} translated, {} not needed{}", printable(name), counts[0], counts[1],
                     counts[2] == 0 ? "" : fmt::format(", {} wholly or partly unsupported", counts[2])));
}

}  // namespace

int importFiles(const Arguments& arguments) {
  const Words names = parseFlags({}, kUsage, arguments);
  if (names.empty()) {
    throw UsageError("name the files; see --help");
  }
  const auto read = [](const std::string& file) { return readFile(file); };
  std::vector<Translation> files;
  for (const std::string& name : names) {
    files.push_back(translate({name, read(name)}, read));
  }
  const std::string text = asConfig(files);
  fmt::print("{}", text);
  for (size_t i = 0; i < names.size(); ++i) {
    summarize(names[i], files[i]);
  }
  try {
    Config::parse(text, "the output");
  } catch (const Error& error) {
    throw Error("{}; mend that before you use it", error.what());
  }
  return 0;
}

}  // namespace berth::commands
