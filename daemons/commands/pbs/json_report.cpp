#include "daemons/commands/pbs/json_report.hpp"

#include <algorithm>
#include <ctime>

#include "common/build_info.hpp"
#include "common/text.hpp"
#include "daemons/commands/foreign/foreign.hpp"
#include "daemons/host/json_text.hpp"

namespace berth::commands {
namespace {

using Json = nlohmann::ordered_json;

// Counts are numbers, and a node's jobs are a list. A name stays text, even if it is all digits.
Json valueOf(std::string_view group, std::string_view name, const std::string& text) {
  if (group.empty() && name == "jobs") {
    Json ids = Json::array();
    for (const std::string& slot : split(text, ',')) {
      ids.push_back(trim(slot.substr(0, slot.rfind('/'))));
    }
    return ids;
  }
  constexpr auto kCounts = std::to_array<std::string_view>({"Exit_status", "pcpus", "total_jobs", "Priority"});
  const bool isCount = group.empty() ? std::ranges::contains(kCounts, name) : name != "host" && name != "vnode";
  const std::optional<uint64_t> number = parseNumber(text);
  return isCount && number && std::to_string(*number) == text ? Json(*number) : Json(text);
}

}  // namespace

Flags PbsJson::flags(bool& isWanted) {
  return {{"F", 'F', "json", "Print all of each as JSON; so does --json",
           [&isWanted](const std::string& format) {
             if (toLower(format) != "json") {
               refuse("-F " + format, "it has -F json");
             }
             isWanted = true;
           }},
          {"json", 0, "", "", setTo(isWanted)}};
}

PbsJson::PbsJson(const std::string& server, std::string_view things) {
  fmt::print(R"({{"timestamp":{},"pbs_version":{},"pbs_server":{},"{}":{{)", std::time(nullptr),
             jsonText(berthVersion()), jsonText(server), things);
}

void PbsJson::add(const std::string& name, const PbsAttributes& attributes) {
  Json object = Json::object();
  for (const auto& [key, text] : attributes) {
    const size_t dot = key.find('.');
    const std::string group = dot == std::string::npos ? "" : key.substr(0, dot);
    const std::string member = key.substr(dot + 1);
    (group.empty() ? object : object[group])[member] = valueOf(group, member, text);
  }
  fmt::print("{}\n{}:{}", std::exchange(hasAdded_, true) ? "," : "", jsonText(name), jsonText(object));
}

void PbsJson::finish() const { fmt::print("{}}}}}\n", hasAdded_ ? "\n" : ""); }

}  // namespace berth::commands
