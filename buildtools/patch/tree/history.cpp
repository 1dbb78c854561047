#include "buildtools/patch/tree/history.hpp"

#include <algorithm>
#include <array>

#include "buildtools/patch/format/json.hpp"
#include "common/install_tree.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

constexpr std::array<std::string_view, 3> kActions = {"install", "rollback", "replaced"};

std::string transactionName(uint64_t number) { return fmt::format("transactions/{}.json", number); }

Json stateJson(const State& state) {
  Json json = state.content;
  if (state.content.exists()) {
    json["mode"] = state.attributes.mode;
    json["user"] = state.attributes.user;
    json["group"] = state.attributes.group;
    putXattrs(json, state.attributes.xattrs);
  }
  if (state.attributes.modified) {
    json["modified"] = *state.attributes.modified;
  }
  return json;
}

State stateFrom(const Json& json) {
  return {json.get<Content>(),
          {json.value("mode", 0U), json.value("user", 0U), json.value("group", 0U), xattrsAt(json),
           json.contains("modified") ? std::optional(json.at("modified").get<int64_t>()) : std::nullopt}};
}

}  // namespace

Transaction Transaction::load(const Tree& tree, uint64_t number) {
  const std::string origin = tree.disk().display(tree.statePath(transactionName(number)));
  const std::optional<std::string> text = tree.readState(transactionName(number));
  if (!text) {
    throw Error("{} is missing; restore it from a copy of the tree", origin);
  }
  Transaction transaction{number};
  readDocument(*text, origin, [&](const Json& json) {
    for (const Json& item : json.at("steps")) {
      transaction.steps.push_back({pathAt(item, "path"), stateFrom(item.at("before")), stateFrom(item.at("after")),
                                   storePathFrom(item.at("store")), item.value("keeps-old", true),
                                   item.value("settings", false), item.value("shared", false),
                                   item.value("alias", false),
                                   item.contains("witness") ? pathAt(item, "witness") : ""});
    }
    for (const auto& [folder, time] : json.at("folder-times").get<std::map<std::string, int64_t>>()) {
      if (!folder.empty() && !isPlainPath(unescape(folder))) {
        throw Error("{} is not in the tree", printable(folder));
      }
      transaction.folderTimes[unescape(folder)] = time;
    }
  });
  return transaction;
}

void Transaction::save(const Tree& tree) const {
  Json json;
  Json& list = json["steps"] = Json::array();
  for (const Step& step : steps) {
    Json& item = list.emplace_back();
    putBytes(item, "path", step.path);
    putBytes(item, "store", step.store);
    putBytes(item, "witness", step.witness);
    item["before"] = stateJson(step.before);
    item["after"] = stateJson(step.after);
    if (!step.keepsOld) {
      item["keeps-old"] = false;
    }
    for (const auto& [key, isSet] : {std::pair{"settings", step.isSettings}, std::pair{"shared", step.isShared},
                                     std::pair{"alias", step.isAlias}}) {
      if (isSet) {
        item[key] = true;
      }
    }
  }
  Json& times = json["folder-times"] = Json::object();
  for (const auto& [folder, time] : folderTimes) {
    times[escape(folder)] = time;
  }
  tree.makeStateFolder(tree.statePath("transactions"), 0755);
  tree.writeState(transactionName(number), documentText(std::move(json)));
}

const Step* Transaction::find(std::string_view path) const {
  const auto found = std::ranges::lower_bound(steps, path, {}, &Step::path);
  return found != steps.end() && found->path == path ? &*found : nullptr;
}

std::string Transaction::folderIn(const std::string& store) const { return fmt::format("{}/{}", store, number); }

std::string Transaction::keptPath(const Step& step) const {
  return fmt::format("{}/{}/{}{}", step.store, number, step.keepsOld ? "old/" : "new/was-", &step - steps.data());
}

std::string Transaction::stagedPath(const Step& step) const {
  return fmt::format("{}/{}/new/{}", step.store, number, &step - steps.data());
}

std::string lineEditsPath(const Tree& tree, uint64_t number) {
  return tree.statePath(fmt::format("store/{}/settings.json", number));
}

std::string lineEditsText(const std::vector<LineEdit>& edits) {
  Json json;
  for (const LineEdit& edit : edits) {
    Json& item = json["edits"].emplace_back();
    putBytes(item, "file", edit.file);
    putBytes(item, "key", edit.key);
    putBytes(item, "line", edit.line);
    putBytes(item, "replaced", edit.replaced.value_or(""));
  }
  return documentText(std::move(json));
}

std::vector<LineEdit> loadLineEdits(const Tree& tree, uint64_t number) {
  const std::string path = lineEditsPath(tree, number);
  tree.requireProtected(path);
  std::vector<LineEdit> edits;
  readDocument(tree.disk().read(path), tree.disk().display(path), [&](const Json& json) {
    for (const Json& item : json.at("edits")) {
      edits.push_back({pathAt(item, "file"), bytesAt(item, "key"), bytesAt(item, "line"),
                       item.contains("replaced") ? std::optional(bytesAt(item, "replaced")) : std::nullopt});
    }
  });
  return edits;
}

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

bool supersedes(const Fix& later, const Fix& earlier) {
  const std::set<std::string> has(later.fixes.begin(), later.fixes.end());
  const std::set<std::string> had(earlier.fixes.begin(), earlier.fixes.end());
  return earlier.isAmong(later.superseded) || (has.size() > had.size() && std::ranges::includes(has, had));
}

}  // namespace berth::patch
