#include "buildtools/patch/tree/transaction.hpp"

#include <algorithm>

#include "buildtools/patch/format/json.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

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

}  // namespace berth::patch
