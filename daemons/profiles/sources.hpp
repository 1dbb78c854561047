#pragma once

#include "daemons/model/job.hpp"
#include "daemons/profiles/hdf5.hpp"

// Finds and reads a job's profile, in node files and merged ones.
namespace berth::profiles {

struct NodeFile {
  fs::path path;
  std::string step;
  std::string node;
};

// In the order of steps and nodes. None if the folder is not there.
std::vector<NodeFile> findNodeFiles(const fs::path& folder, JobId job);

// Which attempt a file is of. Later ones are greater, and Slurm's files have only the job.
struct Origin {
  JobId job = 0;
  int64_t submitted = 0;
  int64_t restarts = 0;
  auto operator<=>(const Origin&) const = default;

  // `named` is the job that the file's name points to. Throws if it is of a newer format.
  static Origin of(hid_t file, JobId named);
};

// Calls back with the group of each step and node in a merged file.
void forEachNode(hid_t file,
                 const std::function<void(const std::string& step, const std::string& node, hid_t group)>& visit);

// The tables of Energy, Filesystem, Network or Tasks in a node's group. Only a task's has a name.
void forEachTable(hid_t node, const std::string& series,
                  const std::function<void(const std::string& task, hid_t dataset)>& visit);

// Opens the file for the work, and puts its name into any error.
void withFile(const fs::path& path, const std::function<void(hid_t)>& work);

}  // namespace berth::profiles
