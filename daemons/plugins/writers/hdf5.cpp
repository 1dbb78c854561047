// Writes one file for each step on this node.
#include "daemons/profiles/hdf5.hpp"

#include <sys/stat.h>

#include <map>

#include "common/error.hpp"
#include "daemons/model/units.hpp"
#include "daemons/plugins/boundary.hpp"
#include "daemons/profiles/layout.hpp"

namespace berth::plugins {
namespace {

using namespace profiles;

constexpr size_t kRowsInChunk = 16;

struct Profile {
  fs::path path;
  h5::Handle file;
  h5::Handle node;
  std::map<std::string, h5::TableWriter> tables;
};

void naming(const fs::path& path, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& error) {
    throw Error("cannot write {}: {}", path.native(), error.what());
  }
}

// That of an earlier attempt gets a name which no merge takes for this job's.
void setAside(const fs::path& path) {
  if (struct stat status{}; ::lstat(path.c_str(), &status) == 0) {
    fs::rename(path, path.parent_path() / fmt::format("earlier-{}.{:09}-{}",
                                                      formatTime(status.st_mtim.tv_sec, "%Y%m%dT%H%M%S"),
                                                      status.st_mtim.tv_nsec, path.filename().native()));
  }
}

void openProfile(const berth_profile* step, void** handle) {
  auto profile =
      std::make_unique<Profile>(fs::path(step->folder) / fmt::format("{}_{}_{}.h5", step->job, step->step, step->node));
  setAside(profile->path);
  naming(profile->path, [&] {
    const hid_t file = profile->file = h5::createFile(profile->path);
    h5::setAttribute(file, kFormatAttribute, kFormat);
    h5::setAttribute(file, kJobAttribute, static_cast<int64_t>(step->job));
    h5::setAttribute(file, kSubmittedAttribute, step->submitted);
    h5::setAttribute(file, kRestartsAttribute, step->restarts);
    h5::setAttribute(file, kOpenAttribute, 1);
    const hid_t node = profile->node = h5::makeGroup(file, step->node);
    h5::setAttribute(node, "Node Index", step->node_index);
    h5::setAttribute(node, "Node Name", step->node);
    h5::setAttribute(node, "Number of Tasks", step->tasks);
    h5::setAttribute(node, "CPUs per Task", step->cpus_per_task);
    h5::setAttribute(node, "Start Time", formatTime(step->start, "%a %b %e %T %Y"));
    h5::check(H5Fflush(file, H5F_SCOPE_LOCAL));
  });
  *handle = profile.release();
}

void append(Profile& profile, const berth_rows& rows) {
  auto table = profile.tables.find(rows.table);
  if (table == profile.tables.end()) {
    std::vector<h5::Column> columns;
    for (const berth_column& column : std::span(rows.columns, rows.column_count)) {
      columns.emplace_back(column.name, column.is_integer != 0);
    }
    table = profile.tables.try_emplace(rows.table, profile.node, rows.table, columns, kRowsInChunk).first;
  }
  table->second.append({rows.values, rows.row_count * rows.column_count});
  if (rows.scope != BERTH_ONE_TASK) {
    h5::setAttribute(table->second.dataset(), kSharedAttribute, rows.scope == BERTH_SHARED_NODE ? 1 : 0);
  }
}

void writeProfile(void* handle, const berth_rows* tables, size_t count) {
  Profile& profile = *static_cast<Profile*>(handle);
  naming(profile.path, [&] {
    for (const berth_rows& rows : std::span(tables, count)) {
      append(profile, rows);
    }
    h5::check(H5Fflush(profile.file, H5F_SCOPE_LOCAL));
  });
}

void closeProfile(void* handle) {
  const std::unique_ptr<Profile> profile(static_cast<Profile*>(handle));
  naming(profile->path, [&] {
    profile->tables.clear();
    profile->node = {};
    h5::setAttribute(profile->file, kOpenAttribute, 0);
    profile->file.close();
  });
}

}  // namespace
}  // namespace berth::plugins

const struct berth_plugin berth_plugin = {.api = BERTH_API_CURRENT,
                                          .open_profile = berth::plugins::exported<berth::plugins::openProfile>,
                                          .write_profile = berth::plugins::exported<berth::plugins::writeProfile>,
                                          .close_profile = berth::plugins::exported<berth::plugins::closeProfile>};
