#include "buildtools/patch/tree/baseline.hpp"

#include "buildtools/patch/format/json.hpp"
#include "buildtools/patch/tree/transaction.hpp"
#include "common/interrupt.hpp"
#include "common/parallel.hpp"
#include "common/status_line.hpp"

namespace berth::patch {
namespace {

constexpr std::string_view kBaseline = "baseline.json";

struct Entry {
  std::string path;
  Content content;
  std::string rights;
};

std::string rightsOf(const Attributes& attributes) {
  return fmt::format("mode {:o} and owner {}:{}", attributes.mode, attributes.user, attributes.group);
}

// Returns whether there is one.
bool readBaseline(const Tree& tree, const std::function<void(const Json&)>& read) {
  const std::optional<std::string> text = tree.readState(kBaseline);
  if (text) {
    readDocument(*text, tree.disk().display(tree.statePath(kBaseline)), read);
  }
  return text.has_value();
}

// What the user cannot read is left as kOther.
void hashAll(const Disk& disk, std::vector<Entry>& entries) {
  Activity activity("Hashing the tree's files", entries.size());
  forEachInParallel(entries.size(), disk.threads(), [&](size_t i) {
    throwIfInterrupted();
    activity.advance();
    Entry& entry = entries[i];
    try {
      const Status status = disk.status(entry.path);
      entry.rights = rightsOf(status.attributes);
      entry.content = disk.content(entry.path, status);
    } catch (const Error&) {
      entry.content = {Kind::kOther};
    }
  });
}

}  // namespace

void recordBaseline(const Tree& tree) {
  const Disk& disk = tree.disk();
  const std::string version = tree.product().version;
  bool isCurrent = false;
  if (!version.empty()) {
    readBaseline(tree, [&](const Json& json) { isCurrent = json.at("version") == version; });
  }
  if (isCurrent) {
    return;
  }
  std::vector<Entry> entries;
  tree.walk([&](const std::string& path, const Status& status) {
    if (isSitePath(path)) {
      return false;
    }
    entries.push_back({path});
    return status.kind != Kind::kFolder || disk.canWrite(path) || (status.attributes.mode & 05) == 05;
  });
  hashAll(disk, entries);
  Json json;
  json["version"] = version;
  Json& files = json["files"] = Json::array();
  for (const Entry& entry : entries) {
    if (entry.content.kind != Kind::kOther) {
      Json& item = files.emplace_back(entry.content);
      putBytes(item, "path", entry.path);
      item["rights"] = entry.rights;
    }
  }
  tree.writeState(kBaseline, documentText(std::move(json)));
}

void forgetBaseline(const Tree& tree) {
  if (tree.disk().exists(tree.statePath(kBaseline))) {
    tree.disk().remove(tree.statePath(kBaseline));
    tree.disk().sync({tree.statePath()});
  }
}

void dropMissingFromBaseline(const Tree& tree) {
  Json kept;
  const bool exists = readBaseline(tree, [&](const Json& json) {
    kept = {{"version", json.at("version")}, {"files", Json::array()}};
    for (const Json& item : json.at("files")) {
      if (tree.disk().exists(pathAt(item, "path"))) {
        kept["files"].push_back(item);
      }
    }
  });
  if (exists) {
    tree.writeState(kBaseline, documentText(std::move(kept)));
  }
}

Verification verify(const Tree& tree, const std::vector<Event>& installed) {
  std::map<std::string, Entry> expected;
  bool isCurrent = false;
  readBaseline(tree, [&](const Json& json) {
    isCurrent = !installed.empty() || json.at("version") == tree.product().version;
    for (const Json& item : json.at("files")) {
      expected[pathAt(item, "path")] = {{}, item.get<Content>(), item.at("rights").get<std::string>()};
    }
  });
  if (!isCurrent) {
    throw Error("there is nothing to verify {} against: its hashes are recorded when it gets its first patch",
                tree.disk().display(""));
  }
  for (const Event& patch : installed) {
    for (const Step& step : Transaction::load(tree, patch.number).steps) {
      if (step.after.content.exists() && !step.isSettings &&
          (step.witness.empty() || tree.disk().exists(step.witness))) {
        expected[step.path] = {{}, step.after.content, rightsOf(step.after.attributes)};
      } else {
        expected.erase(step.path);
      }
    }
  }
  std::vector<Entry> found;
  found.reserve(expected.size());
  for (const auto& entry : expected) {
    found.push_back({entry.first});
  }
  hashAll(tree.disk(), found);

  Verification result{found.size()};
  for (const Entry& is : found) {
    const Entry& was = expected.at(is.path);
    if (is.content.kind == Kind::kOther) {
      result.differences[is.path] = "cannot be read";
    } else if (is.content != was.content) {
      result.differences[is.path] = is.content.exists() ? "was edited" : "is missing";
    } else if (is.rights != was.rights) {
      result.differences[is.path] = fmt::format("has {}, not {}", is.rights, was.rights);
    }
  }
  return result;
}

}  // namespace berth::patch
