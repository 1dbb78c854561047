// Finds an option by its key, or the one that was probably meant.
#include <strings.h>

#include "common/error.hpp"
#include "common/spelling.hpp"
#include "common/text.hpp"
#include "daemons/model/config_options.hpp"

namespace berth {

bool isKeyOf(std::string_view key, std::string_view name, std::string_view aliases) {
  while (key.size() != name.size() ||
         ::strncasecmp(key.data(), name.data(), key.size()) != 0) {  // NOLINT(*-stringview-data-usage)
    if (aliases.empty()) {
      return false;
    }
    name = aliases.substr(0, aliases.find(','));
    aliases.remove_prefix(std::min(name.size() + 2, aliases.size()));
  }
  return true;
}

void refuseValue(std::string_view key, const char* problem) { throw Error("{}: {}", key, problem); }

void refuseKey(std::string_view key, const std::vector<std::string_view>& known) {
  const std::string given = toLower(key.substr(0, 80));
  if (given.starts_with("priorityweight")) {
    throw Error("Berth's priority is not scaled as Slurm's is, so it has no {:.80}; see QueueTimeWeight and FSWeight",
                printable(key));
  }
  std::string advice = "`berth-controller --options` lists them";
  size_t nearest = std::clamp<size_t>(given.size() / 3, 1, 3) + 1;
  for (const std::string_view list : known) {
    for (const std::string& name : split(replaceAll(list, " ", ""), ',')) {
      if (const size_t gap = editDistance(given, toLower(name)); gap < nearest) {
        nearest = gap;
        advice = gap == 0 ? name + " has to start its line" : fmt::format("did you mean {}?", name);
      }
    }
  }
  throw Error("Berth has no setting {:.80} here; {}", printable(key), advice);
}

}  // namespace berth
