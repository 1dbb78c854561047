#include "daemons/profiles/sources.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/status_line.hpp"
#include "daemons/model/host_list.hpp"
#include "daemons/profiles/layout.hpp"

namespace berth::profiles {
namespace {

h5::Handle open(hid_t place, const std::string& path) { return h5::Handle(H5Oopen(place, path.c_str(), H5P_DEFAULT)); }

}  // namespace

std::vector<NodeFile> findNodeFiles(const fs::path& folder, JobId job) {
  const std::string prefix = fmt::format("{}_", job);
  std::vector<NodeFile> files;
  std::error_code problem;
  for (const fs::path& path : fs::directory_iterator(folder, problem)) {
    const std::string name = path.stem();
    const size_t bar = name.find('_', prefix.size());
    if (name.starts_with(prefix) && path.extension() == ".h5" && bar != std::string::npos) {
      files.emplace_back(path, name.substr(prefix.size(), bar - prefix.size()), name.substr(bar + 1));
    }
  }
  if (problem && problem != std::errc::no_such_file_or_directory) {
    throw systemError("list", folder.native(), problem.value());
  }
  std::ranges::sort(files, [](const NodeFile& a, const NodeFile& b) {
    return a.step != b.step ? isNaturallyBefore(a.step, b.step) : isNaturallyBefore(a.node, b.node);
  });
  return files;
}

Origin Origin::of(hid_t file, JobId named) {
  if (const int64_t format = h5::numberAttribute(file, kFormatAttribute).value_or(0); format > kFormat) {
    throw Error("it has format {}, and this Berth reads format {}; use the newer Berth", format, kFormat);
  }
  return {static_cast<JobId>(h5::numberAttribute(file, kJobAttribute).value_or(named)),
          h5::numberAttribute(file, kSubmittedAttribute).value_or(0),
          h5::numberAttribute(file, kRestartsAttribute).value_or(0)};
}

void forEachNode(hid_t file,
                 const std::function<void(const std::string& step, const std::string& node, hid_t group)>& visit) {
  Origin::of(file, 0);
  if (!h5::has(file, "Steps")) {
    throw Error("it is not a merged profile; `sh5util -j JOB` makes one");
  }
  const h5::Handle steps = open(file, "Steps");
  Activity activity("Reading the nodes' series");
  for (const std::string& step : h5::namesIn(steps)) {
    const h5::Handle nodes = open(steps, step + "/Nodes");
    for (const std::string& node : h5::namesIn(nodes)) {
      visit(step, node, open(nodes, node));
      activity.advance();
    }
  }
}

void forEachTable(hid_t node, const std::string& series,
                  const std::function<void(const std::string& task, hid_t dataset)>& visit) {
  if (!h5::has(node, series)) {
    return;
  }
  const h5::Handle object = open(node, series);
  if (H5Iget_type(object) != H5I_GROUP) {
    visit("", object);
    return;
  }
  for (const std::string& task : h5::namesIn(object)) {
    visit(task, open(object, task));
  }
}

void withFile(const fs::path& path, const std::function<void(hid_t)>& work) {
  try {
    work(h5::openFile(path));
  } catch (const Error& error) {
    throw Error("{}: {}", path.native(), error.what());
  }
}

}  // namespace berth::profiles
