#include "buildtools/patch/install/switch_over.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "buildtools/patch/format/paths.hpp"
#include "common/status_line.hpp"

namespace berth::patch {
namespace {

// What is to be at a path. A file or link comes from `holder`.
struct Move {
  std::string path;
  const State* target;
  std::string holder;
};

class Mover {
 public:
  // `moves` are sorted by path.
  Mover(Disk& disk, std::vector<Move> moves) : disk_(disk), moves_(std::move(moves)) {}

  // What is new comes before what is old goes, so that a program that starts meanwhile finds its libraries.
  void run(const std::map<std::string, int64_t>& folderTimes) {
    for (const Move& move : moves_) {
      openUp(move.path);
    }
    for (const Move& move : moves_) {
      if (move.target->content.isFolder()) {
        putFolder(move);
      }
    }
    for (const Kind kind : {Kind::kFile, Kind::kLink}) {
      for (const Move& move : moves_) {
        if (move.target->content.kind == kind) {
          putFile(move);
        }
      }
    }
    removeWithin("");
    finishFolders(folderTimes);
  }

 private:
  // A read-only folder that is itself to change has to let its owner in.
  void openUp(const std::string& path) {
    if (const Status now = disk_.status(path);
        now.kind == Kind::kFolder && (now.attributes.mode & S_IRWXU) != S_IRWXU) {
      Attributes open = disk_.state(path).attributes;
      open.mode |= S_IRWXU;
      disk_.setAttributes(path, open);
    }
  }

  void putFolder(const Move& move) {
    const Kind now = disk_.status(move.path).kind;
    if (now != Kind::kAbsent && now != Kind::kFolder) {
      disk_.remove(move.path);
    }
    if (now != Kind::kFolder) {
      disk_.makeFolder(move.path);
      madeFolders_.push_back(parentOf(move.path));
    }
  }

  void putFile(const Move& move) {
    if (!madeFolders_.empty()) {  // a file must not be moved into a folder that a crash could lose
      disk_.sync(std::exchange(madeFolders_, {}));
    }
    if (!disk_.exists(move.holder)) {
      return;
    }
    if (disk_.status(move.path).kind == Kind::kFolder) {
      removeWithin(move.path);
      disk_.remove(move.path);
    }
    disk_.rename(move.holder, move.path);
  }

  // Deepest first. A folder stays if somebody has put something in it.
  void removeWithin(const std::string& folder) {
    const auto first = std::ranges::lower_bound(moves_, folder.empty() ? "" : folder + "/", {}, &Move::path);
    for (auto move = std::find_if(first, moves_.end(), [&](const Move& m) { return !isWithin(m.path, folder); });
         move != first;) {
      --move;
      const Kind now = move->target->content.exists() ? Kind::kAbsent : disk_.status(move->path).kind;
      if (now != Kind::kAbsent && (now != Kind::kFolder || disk_.list(move->path).empty())) {
        disk_.remove(move->path);
      }
    }
  }

  void finishFolders(const std::map<std::string, int64_t>& folderTimes) {
    std::set<std::string> touched;
    std::ranges::for_each(moves_.rbegin(), moves_.rend(), [&](const Move& move) {
      touched.insert(parentOf(move.path));
      if (move.target->content.isFolder()) {
        disk_.setAttributes(move.path, move.target->attributes);
        touched.insert(move.path);
      }
    });
    for (const auto& [folder, time] : folderTimes) {
      State now = disk_.state(folder);
      if (now.content.isFolder() && (::geteuid() == 0 || ::geteuid() == now.attributes.user)) {
        now.attributes.modified = time;
        disk_.setAttributes(folder, now.attributes);
        touched.insert(folder);
      }
    }
    std::erase_if(touched, [&](const std::string& folder) { return disk_.status(folder).kind != Kind::kFolder; });
    disk_.sync({touched.begin(), touched.end()});
  }

  Disk& disk_;
  std::vector<Move> moves_;
  std::vector<std::string> madeFolders_;  // their parents, not yet synced
};

}  // namespace

void switchForward(const Tree& tree, const Transaction& transaction,
                   const std::map<std::string, int64_t>& folderTimes) {
  const Activity activity("Putting the files in place");
  std::vector<Move> moves;
  moves.reserve(transaction.steps.size());
  for (const Step& step : transaction.steps) {
    moves.push_back({step.path, &step.after, transaction.stagedPath(step)});
  }
  Mover(tree.disk(), std::move(moves)).run(folderTimes);
}

void switchBack(const Tree& tree, const Transaction& transaction) {
  const Activity activity("Putting the old files back");
  std::vector<Move> moves;
  for (const Step& step : transaction.steps) {
    const Content now = tree.disk().content(step.path);
    if (!now.isFileOrLink() || now == step.after.content || now == step.before.content) {
      moves.push_back({step.path, &step.before, transaction.keptPath(step)});
    }
  }
  Mover(tree.disk(), std::move(moves)).run(transaction.folderTimes);
}

}  // namespace berth::patch
