#include "daemons/profiles/merge.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <set>

#include "common/error.hpp"
#include "common/status_line.hpp"
#include "daemons/profiles/layout.hpp"

namespace berth::profiles {
namespace {

// A step's writer closes its file a moment after srun has returned.
constexpr int kWaitsForWriters = 20;
constexpr int kWaitsForLock = 1200;
constexpr useconds_t kWait = 50'000;

// The output, under another name until it is whole.
class Draft {
 public:
  Draft(const fs::path& output, Origin origin)
      : origin_(origin), path_(draftOf(output)), file_(h5::createFile(path_)) {}
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { ::unlink(path_.c_str()); }

  [[nodiscard]] Origin origin() const { return origin_; }

  // The first of a step and node counts.
  void add(const std::string& step, const std::string& node, hid_t place, const std::string& group) {
    const auto [entry, isNew] = steps_.try_emplace(step);
    if (isNew) {
      entry->second.group = h5::makeGroup(file_, "Steps/" + step + "/Nodes");
    }
    if (!entry->second.nodes.contains(node)) {
      h5::check(H5Ocopy(place, group.c_str(), entry->second.group, node.c_str(), H5P_DEFAULT, H5P_DEFAULT));
      entry->second.nodes.insert(node);
    }
  }

  void commit(const fs::path& output) {
    for (const auto& [name, step] : steps_) {
      h5::setAttribute(h5::Handle(H5Gopen2(file_, ("Steps/" + name).c_str(), H5P_DEFAULT)), "Number of Nodes",
                       std::ssize(step.nodes));
    }
    h5::setAttribute(file_, "Number of Steps", std::ssize(steps_));
    h5::setAttribute(file_, kFormatAttribute, kFormat);
    h5::setAttribute(file_, kJobAttribute, static_cast<int64_t>(origin_.job));
    h5::setAttribute(file_, kSubmittedAttribute, origin_.submitted);
    h5::setAttribute(file_, kRestartsAttribute, origin_.restarts);
    steps_.clear();
    file_.close();
    syncPath(path_);
    fs::rename(path_, output);
    syncPath(fs::absolute(output).parent_path());
  }

 private:
  struct Step {
    h5::Handle group;
    std::set<std::string> nodes;
  };

  Origin origin_;
  fs::path path_;
  h5::Handle file_;
  std::map<std::string, Step> steps_;
};

class Merger {
 public:
  Merger(JobId job, fs::path output) : job_(job), output_(std::move(output)) {}

  // One that cannot be opened is left out. Any later failure may be the output's, and ends the merge.
  void add(const NodeFile& input) {
    h5::Handle file;
    Origin origin;
    bool isOpen = false;
    try {
      do {
        if (isOpen) {
          ::usleep(kWait);
        }
        file = {};
        file = h5::openFile(input.path);
        isOpen = h5::numberAttribute(file, kOpenAttribute) == 1;
      } while (isOpen && waitsLeft_-- > 0);
      origin = Origin::of(file, job_);
      if (!h5::has(file, input.node)) {
        throw Error("it has no group {}", input.node);
      }
    } catch (const Error& error) {
      result_.problems.push_back(fmt::format("{} is left out: {}", input.path.native(), error.what()));
      return;
    }
    ++counts_[origin];
    if (!draft_ || draft_->origin() < origin) {
      draft_.reset();
      draft_ = std::make_unique<Draft>(output_, origin);
      result_.finished.clear();
      result_.remarks.clear();
    }
    if (origin != draft_->origin()) {
      return;
    }
    draft_->add(input.step, input.node, file, input.node);
    if (isOpen) {
      result_.remarks.push_back(input.path.native() +
                                " is merged and kept, since its step has not ended or its node was lost");
    } else {
      result_.finished.push_back(input.path);
    }
  }

  Merged finish(const std::optional<Origin>& earlier) {
    if (!draft_) {
      return result_;
    }
    if (earlier && earlier != draft_->origin()) {
      throw Error("it has the profile of another job or attempt; move it, or choose another name with -o");
    }
    if (earlier) {
      forEachNode(h5::openFile(output_), [&](const std::string& step, const std::string& node, hid_t group) {
        draft_->add(step, node, group, ".");
      });
    }
    draft_->commit(output_);
    counts_.erase(draft_->origin());
    for (const auto& [origin, count] : counts_) {
      result_.remarks.push_back(fmt::format("{} files of an earlier attempt stay where they are", count));
    }
    return result_;
  }

 private:
  JobId job_;
  fs::path output_;
  std::unique_ptr<Draft> draft_;
  std::map<Origin, size_t> counts_;
  int waitsLeft_ = kWaitsForWriters;
  Merged result_;
};

}  // namespace

MergeLock::MergeLock(const fs::path& output) : path_(output.native() + ".lock") {
  for (int waits = 0; ::mknod(path_.c_str(), S_IFREG | 0600, 0) != 0; ++waits, ::usleep(kWait)) {
    if (errno != EEXIST) {
      throw systemError("merge into", output.native());
    }
    if (waits == kWaitsForLock) {
      throw Error("another merge into {} is under way; if there is none, remove {}", output.native(), path_.native());
    }
  }
}

MergeLock::~MergeLock() { ::unlink(path_.c_str()); }

fs::path draftOf(const fs::path& output) { return fmt::format("{}.{}.part", output.native(), ::getpid()); }

Merged merge(JobId job, const std::vector<NodeFile>& files, const fs::path& output) {
  try {
    std::optional<Origin> earlier;
    if (fs::exists(output) && fs::file_size(output) > 0) {
      earlier = Origin::of(h5::openFile(output), output.filename() == fmt::format("job_{}.h5", job) ? job : 0);
    }
    Merger merger(job, output);
    Activity activity("Merging files", files.size());
    for (const NodeFile& file : files) {
      merger.add(file);
      activity.advance();
    }
    return merger.finish(earlier);
  } catch (const std::runtime_error& error) {
    throw Error("cannot merge into {}: {}. No file was changed", output.native(), error.what());
  }
}

}  // namespace berth::profiles
