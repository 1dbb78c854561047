#pragma once

#include "buildtools/patch/tree/history.hpp"
#include "buildtools/patch/tree/transaction.hpp"

namespace berth::patch {

// Where a step's new file comes from.
struct Supply {
  std::string linkTo;      // a path whose inode it is to share
  std::string twin;        // or the step that makes that inode
  std::string_view delta;  // or a delta, against `base` if there is one
  std::string base;
  std::string bytes;  // or these
};

// An install or a rollback that has been checked, and can be shown or carried out.
struct Plan {
  Event event;
  Transaction transaction;
  std::map<std::string, Supply> supplies;  // by the step's path
  std::vector<LineEdit> lineEdits;
  std::map<std::string, int64_t> folderTimes;  // to be set at the end
  std::vector<std::string> spent;              // folders of backups that it uses up
  std::vector<std::string> notes;
  std::string needless;  // why there is nothing to do, if so
};

// A tree as it is, or as it will be after some plans.
class Situation {
 public:
  explicit Situation(const Tree& tree);
  // With the version and the patches that the history ends on, whatever packages have brought since.
  static Situation onRecord(const Tree& tree);

  [[nodiscard]] const Tree& tree() const { return tree_; }
  [[nodiscard]] const Product& product() const { return product_; }
  // A tree with no product file is known by the patches that it has had.
  [[nodiscard]] const std::string& productName() const;
  [[nodiscard]] const std::vector<Event>& installed() const { return installed_; }
  [[nodiscard]] const Transaction& transactionOf(const Event& patch) const;
  [[nodiscard]] bool isAssumed(const Event& patch) const { return patch.number >= firstAssumed_; }

  // The newest installed patch that changed a file or link.
  [[nodiscard]] const Event* ownerOf(const std::string& path) const;
  // The same, for a folder too.
  [[nodiscard]] const Event* lastToChange(const std::string& path) const;

  // Hashes these paths on all cores, ahead of their use.
  void prefetch(const std::vector<std::string>& paths);
  [[nodiscard]] const State& state(const std::string& path) const;
  [[nodiscard]] std::string read(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const;

  // An event for now, with no change of version.
  [[nodiscard]] Event newEvent(Event::Action action, const Fix& fix) const;
  void assume(const Plan& plan);

 private:
  const Tree& tree_;
  History history_;
  Product product_;
  std::vector<Event> installed_;
  uint64_t firstAssumed_;
  mutable std::map<uint64_t, Transaction> transactions_;
  mutable std::map<std::string, State> states_;
  std::map<std::string, std::string> assumedText_;
};

// Collects all that stands in a plan's way, so that one refusal tells the whole of it.
class Objections {
 public:
  void add(std::string objection) { objections_.push_back(std::move(objection)); }
  // "PATH: CAUSE".
  void add(const std::string& path, std::string_view cause);
  // Throws if there are any.
  void raise(std::string_view heading) const;

 private:
  std::vector<std::string> objections_;
};

// Sorts the steps, finds their stores, and checks the folders above them, permissions and free space.
void settle(Plan& plan, const Situation& situation, Objections& objections);

// Whether the backup that `step` left is there and whole. If not, it objects.
bool checkBackup(const Situation& situation, const Event& patch, const Step& step, Objections& objections);

}  // namespace berth::patch
