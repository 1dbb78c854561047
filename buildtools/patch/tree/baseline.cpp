#include "buildtools/patch/tree/baseline.hpp"

#include "buildtools/patch/format/json.hpp"
#include "common/interrupt.hpp"
#include "common/parallel.hpp"

namespace berth::patch {
namespace {

constexpr std::string_view kBaseline = "baseline.json";

struct Entry {
  std::string path;
  Content content;
  uint32_t mode = 0;
};

// What the user cannot read is left as kOther.
void hashAll(const Disk& disk, std::vector<Entry>& entries) {
  forEachInParallel(entries.size(), disk.threads(), [&](size_t i) {
    throwIfInterrupted();
    Entry& entry = entries[i];
    try {
      const Status status = disk.status(entry.path);
      entry.mode = status.attributes.mode;
      entry.content = disk.content(entry.path, status);
    } catch (const Error&) {
      entry.content = {Kind::kOther};
    }
  });
}

}  // namespace

void recordBaseline(const Tree& tree) {
  const Disk& disk = tree.disk();
  std::vector<Entry> entries;
  for (const std::string& root : tree.roots()) {
    if (disk.status(root).kind == Kind::kFolder) {
      disk.walk(root, [&](const std::string& path, const Status& status) {
        const bool counts = tree.owns(path) && !isSitePath(path);
        if (counts && status.kind != Kind::kFolder) {
          entries.push_back({path});
        }
        return counts && (status.kind != Kind::kFolder || disk.canWrite(path) || (status.attributes.mode & 05) == 05);
      });
    }
  }
  hashAll(disk, entries);
  Json json;
  json["version"] = tree.product().version;
  Json& files = json["files"] = Json::array();
  for (const Entry& entry : entries) {
    if (entry.content.isFileOrLink()) {
      Json& item = files.emplace_back(entry.content);
      putBytes(item, "path", entry.path);
      item["mode"] = entry.mode;
    }
  }
  tree.writeState(kBaseline, documentText(std::move(json)));
}

Verification verify(const Tree& tree, const std::vector<Event>& installed) {
  std::map<std::string, Entry> expected;
  bool isCurrent = false;
  if (const std::optional<std::string> text = tree.readState(kBaseline)) {
    readDocument(*text, tree.disk().display(tree.statePath(kBaseline)), [&](const Json& json) {
      isCurrent = !installed.empty() || json.at("version") == tree.product().version;
      for (const Json& item : json.at("files")) {
        expected[pathAt(item, "path")] = {{}, item.get<Content>(), item.at("mode").get<uint32_t>()};
      }
    });
  }
  if (!isCurrent) {
    throw Error("there is nothing to verify {} against: its hashes are recorded when it gets its first patch",
                tree.disk().display(""));
  }
  for (const Event& patch : installed) {
    for (const Step& step : Transaction::load(tree, patch.number).steps) {
      if (step.after.content.isFileOrLink() && !step.isSettings) {
        expected[step.path] = {{}, step.after.content, step.after.attributes.mode};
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
    } else if (is.mode != was.mode) {
      result.differences[is.path] = fmt::format("has mode {:o}, not {:o}", is.mode, was.mode);
    }
  }
  return result;
}

}  // namespace berth::patch
