#include "buildtools/release/source/commit_export.hpp"

#include <algorithm>
#include <csignal>

#include "buildtools/release/git/attributes.hpp"
#include "buildtools/release/source/tar_reader.hpp"
#include "common/error.hpp"
#include "common/interrupt.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

// git matches every path against every one that it is given, so beyond this it is quicker to export all.
constexpr size_t kNamedPathLimit = 200;

}  // namespace

CommitExport::CommitExport(SealedRepository repository, std::string commit)
    : repository_(std::move(repository)),
      commit_(std::move(commit)),
      reader_(repository_.source().commonFolder() / "objects") {
  listItems();
}

void CommitExport::addItem(std::string_view record, bool isConverted) {
  const size_t tab = record.find('\t');
  const size_t idStart = record.rfind(' ', tab) + 1;
  Item item{{.path = std::string(record.substr(tab + 1)), .kind = Entry::Kind::kFolder}};
  if (!record.starts_with("040000")) {
    item.id = record.substr(idStart, tab - idStart);
  }
  if (record.starts_with("160000")) {
    submodules_[item.entry.path] = item.id;
  } else if (!item.id.empty()) {
    item.entry.kind = record.starts_with("120000") ? Entry::Kind::kLink : Entry::Kind::kFile;
    item.entry.executable = record.starts_with("100755");
    item.needsGit = isConverted || !reader_.has(item.id);
  }
  items_.push_back(std::move(item));
}

void CommitExport::listItems() {
  // Each record is "MODE TYPE ID\tPATH". To attributes, a folder's or submodule's path ends in a slash.
  const std::vector<std::string> records =
      split(outputOf(repository_.command({"ls-tree", "-r", "-t", "-z", commit_})), '\0');
  std::vector<std::string> paths;
  paths.reserve(records.size());
  for (const std::string& record : records) {
    paths.push_back(record.substr(record.find('\t') + 1) + (record.substr(7, 4) == "blob" ? "" : "/"));
  }
  const ExportAttributes attributes = ExportAttributes::read(repository_, commit_, paths);

  std::string ignoredFolder;
  size_t certain = 0;  // git leaves out a folder unless it meets a file in it, be that an ignored one
  for (size_t i = 0; i < records.size(); ++i) {
    const std::string_view record = records[i];
    const std::string& path = paths[i];
    const bool isFolder = record.starts_with("040000");
    if (!ignoredFolder.empty() && path.starts_with(ignoredFolder)) {
      continue;
    }
    while (items_.size() > certain && !path.starts_with(items_.back().entry.path + "/")) {
      items_.pop_back();
    }
    if (attributes.ignored.contains(path)) {
      ignoredFolder = isFolder ? path : "";
    } else {
      addItem(record, attributes.converted.contains(path));
    }
    certain = isFolder ? certain : items_.size();
  }
  items_.resize(certain);
}

std::optional<std::string> CommitExport::submoduleAt(const std::string& path) const {
  const auto found = submodules_.find(path);
  return found == submodules_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> CommitExport::paths() const {
  std::vector<std::string> result;
  result.reserve(items_.size());
  for (const Item& item : items_) {
    result.push_back(item.entry.path);
  }
  return result;
}

void CommitExport::visitStored(const Item& item, const Visitor& visitor) {
  throwIfInterrupted();
  Entry entry = item.entry;
  if (entry.kind == Entry::Kind::kFolder) {
    visitor(entry, contentOf({}));
  } else if (const BlobReader::Bytes bytes = reader_.read(item.id); !bytes) {
    visitThroughGit({entry.path}, [&](const Entry& exported, const Content& content) {
      if (exported.path == entry.path) {
        visitor(exported, content);
      }
    });
  } else if (entry.kind == Entry::Kind::kLink) {
    entry.target = *bytes;
    visitor(entry, contentOf({}));
  } else {
    entry.size = bytes->size();
    visitor(entry, contentOf(*bytes));
  }
}

// Visits at least `paths`.
void CommitExport::visitThroughGit(const std::vector<std::string>& paths, const Visitor& visitor) const {
  const Arguments arguments = {
      "-c", fmt::format("mailmap.blob={}:.mailmap", commit_), "--literal-pathspecs", "archive", "--format=tar", commit_,
      "--"};
  auto [reading, writing] = File::pipe("the pipe from git archive");
  const File errors = File::inMemory();
  Process git(repository_.command(paths.size() > kNamedPathLimit ? arguments : arguments + paths),
              {.output = &writing, .errors = &errors});
  writing.close();
  const auto gitError = [&] {
    return Error("git cannot export commit {}; try `git fsck`:\n{}", commit_, trim(capturedText(errors)));
  };
  try {
    readTar(reading, "the commit", visitor);
    reading.readBlocks([](std::string_view) {});
  } catch (const Error&) {
    // If git failed by itself, what it says is the cause, and the cut-off stream only a symptom.
    reading.close();
    if (const int status = git.wait(); status != 0 && status != 128 + SIGPIPE) {
      throw gitError();
    }
    throw;
  }
  if (git.wait() != 0) {
    throw gitError();
  }
}

// Both sources go in the same order, so git's files are merged in as they come.
void CommitExport::visit(const Visitor& visitor) {
  std::vector<std::string> forGit;
  for (const Item& item : items_) {
    if (item.needsGit) {
      forGit.push_back(item.entry.path);
    }
  }
  auto next = items_.begin();
  const auto visitUpToGitsNext = [&] {
    for (; next != items_.end() && !next->needsGit; ++next) {
      visitStored(*next, visitor);
    }
  };
  visitUpToGitsNext();
  if (!forGit.empty()) {
    visitThroughGit(forGit, [&](const Entry& entry, const Content& content) {
      if (next != items_.end() && entry.path == next->entry.path) {
        visitor(entry, content);
        ++next;
        visitUpToGitsNext();
      }
    });
  }
  if (next != items_.end()) {
    throw Error("git archive left out {}, though its attributes let it ship; try `git fsck`", next->entry.path);
  }
}

}  // namespace berth::release
