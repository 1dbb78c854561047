// The names of a job's input and output files, from patterns with % marks.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "common/text.hpp"
#include "daemons/model/job_environment.hpp"

namespace berth {
namespace {

std::optional<std::string> meaningOf(char mark, size_t width, const NamePlace& place) {
  const Job& job = place.job;
  const auto number = [&](uint64_t value) { return fmt::format("{:0{}}", value, std::max<size_t>(width, 1)); };
  switch (mark) {
    case 'A':
      return number(job.family());
    case 'a':
      return number(job.array && job.array->isOneTask() ? job.array->lowestTask() : UINT32_MAX - 1);  // as in Slurm
    case 'J':
      return number(job.id) + (place.step ? fmt::format(".{}", *place.step) : "");
    case 'j':
      return number(job.id);
    case 'N':
      return std::string(place.node);
    case 'n':
      return number(place.nodeIndex);
    case 's':
      return place.step ? number(*place.step) : "batch";
    case 't':
      return number(place.task);
    case 'u':
      return job.request->user.name;
    case 'x':
      return job.name;
    case '%':
      return "%";
    default:
      return std::nullopt;
  }
}

std::string expandMarks(std::string_view pattern, const NamePlace& place) {
  if (pattern.contains('\\')) {  // turns the marks off
    return replaceAll(pattern, "\\", "");
  }
  std::string name;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const size_t mark = pattern[at] == '%' ? pattern.find_first_not_of("0123456789", at + 1) : std::string_view::npos;
    std::optional<std::string> meaning;
    if (mark != std::string_view::npos) {
      const uint64_t width = parseNumber(pattern.substr(at + 1, mark - at - 1)).value_or(0);
      meaning = meaningOf(pattern[mark], std::min<uint64_t>(width, 10), place);
    }
    name += meaning.value_or(std::string(1, pattern[at]));
    at = meaning ? mark : at;
  }
  return name;
}

}  // namespace

std::string expandFileName(std::string_view pattern, const NamePlace& place, const fs::path& workFolder) {
  return pattern == "none" ? "/dev/null" : workFolder / expandMarks(pattern, place);
}

bool differsByTaskOrNode(std::string_view pattern) {
  const Job job;
  return expandMarks(pattern, {job, "a", 0, 0, 0}) != expandMarks(pattern, {job, "b", 0, 1, 1});
}

std::array<std::string, 3> scriptFiles(const Job& job, const Details& details, std::string_view node) {
  const auto expand = [&](const std::string& pattern, const std::string& otherwise) {
    return expandFileName(pattern.empty() ? otherwise : pattern, {job, node}, details.workFolder);
  };
  const std::string output = expand(details.output, job.array ? "slurm-%A_%a.out" : "slurm-%j.out");
  return {expand(details.input, "none"), output, details.errors.empty() ? output : expand(details.errors, "")};
}

}  // namespace berth
