#include "buildtools/patch/tree/history.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "buildtools/patch/format/json.hpp"
#include "common/install_tree.hpp"

namespace berth::patch {
namespace {

constexpr std::array<std::string_view, 3> kActions = {"install", "rollback", "replaced"};

}  // namespace

std::string_view nameOf(Event::Action action) { return kActions.at(static_cast<size_t>(action)); }

History History::load(const Tree& tree) {
  History history;
  if (const std::optional<std::string> text = tree.readState(kHistoryFile)) {
    readDocument(*text, tree.disk().display(tree.statePath(kHistoryFile)), [&](const Json& json) {
      for (const Json& item : json.at("events")) {
        Event& event = history.events.emplace_back();
        item.at("number").get_to(event.number);
        const auto* action = std::ranges::find(kActions, item.at("action").get<std::string>());
        if (action == kActions.end()) {
          throw Error("an event has an unknown action");
        }
        event.action = static_cast<Event::Action>(action - kActions.begin());
        item.at("fix").get_to(event.fix);
        item.at("manifest-sha256").get_to(event.manifestHash);
        item.at("from-sha256").get_to(event.fromHash);
        item.at("to-sha256").get_to(event.toHash);
        item.at("product").get_to(event.product);
        item.at("version-before").get_to(event.versionBefore);
        item.at("version-after").get_to(event.versionAfter);
        item.at("signer").get_to(event.signer);
        item.at("made-settings").get_to(event.madeSettings);
        item.at("time").get_to(event.time);
        item.at("user").get_to(event.user);
        std::ranges::transform(item.at("stores"), std::back_inserter(event.stores), storePathFrom);
        item.at("pruned").get_to(event.isPruned);
      }
    });
  }
  return history;
}

void History::save(const Tree& tree) const {
  Json json;
  Json& list = json["events"] = Json::array();
  for (const Event& event : events) {
    Json& item = list.emplace_back();
    item["number"] = event.number;
    item["action"] = nameOf(event.action);
    item["fix"] = event.fix;
    item["manifest-sha256"] = event.manifestHash;
    item["from-sha256"] = event.fromHash;
    item["to-sha256"] = event.toHash;
    item["product"] = event.product;
    item["version-before"] = event.versionBefore;
    item["version-after"] = event.versionAfter;
    item["signer"] = event.signer;
    item["made-settings"] = event.madeSettings;
    item["time"] = event.time;
    item["user"] = event.user;
    std::ranges::transform(event.stores, std::back_inserter(item["stores"] = Json::array()), escape);
    item["pruned"] = event.isPruned;
  }
  tree.writeState(kHistoryFile, documentText(std::move(json)));
}

std::vector<Event> History::installed(const std::string& version) const {
  std::vector<Event> patches;
  std::string last;
  for (const Event& event : events) {
    if (std::exchange(last, event.versionAfter) != event.versionBefore) {
      patches.clear();
    }
    std::erase_if(patches, [&](const Event& patch) { return patch.fix.build == event.fix.build; });
    if (event.action == Event::Action::kInstall) {
      patches.push_back(event);
    }
  }
  return last == version ? patches : std::vector<Event>();
}

const Event* findNewest(const std::vector<Event>& events, const std::string& name) {
  const auto found = std::ranges::find_last_if(events, [&](const Event& event) { return event.fix.isAmong({name}); });
  return found.empty() ? nullptr : &found.front();
}

bool supersedes(const Fix& later, const Fix& earlier) {
  const std::set<std::string> has(later.fixes.begin(), later.fixes.end());
  const std::set<std::string> had(earlier.fixes.begin(), earlier.fixes.end());
  return earlier.isAmong(later.superseded) || (has.size() > had.size() && std::ranges::includes(has, had));
}

}  // namespace berth::patch
