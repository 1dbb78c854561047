#include "daemons/plugins/runner/library.hpp"

#include <dlfcn.h>

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::plugins {
namespace {

bool isWhole(const struct berth_plugin& plugin, const std::string& name) {
  if (name.starts_with("jobacct_gather_")) {
    return plugin.read_task != nullptr;
  }
  if (name.starts_with("jobcomp_")) {
    return plugin.write_jobs != nullptr;
  }
  if (name.starts_with("acct_gather_profile_")) {
    return plugin.open_profile != nullptr && plugin.write_profile != nullptr && plugin.close_profile != nullptr;
  }
  if (name.starts_with("inventory_")) {
    return plugin.read_inventory != nullptr && plugin.reserve != nullptr && plugin.confirm != nullptr &&
           plugin.release != nullptr;
  }
  return plugin.read_counters != nullptr;
}

}  // namespace

const struct berth_plugin& load(const fs::path& file) {
  constexpr unsigned kOldest = BERTH_API_CURRENT - BERTH_API_AGE;
  void* library = ::dlopen(fs::absolute(file).c_str(), RTLD_NOW);
  const auto* plugin =
      library == nullptr ? nullptr : static_cast<struct berth_plugin*>(::dlsym(library, "berth_plugin"));
  if (plugin == nullptr) {
    throw Error("cannot load {}", orEmpty(::dlerror()));  // NOLINT(concurrency-mt-unsafe): there is one thread
  }
  if (plugin->api < kOldest || plugin->api > BERTH_API_CURRENT) {
    throw Error(
        "{} is built for plugin interface {}, and Berth {} has interface {}; build it again with this Berth's header",
        file.native(), plugin->api, berthVersion(), BERTH_API_CURRENT);
  }
  if (!isWhole(*plugin, file.filename())) {
    throw Error("{} lacks a function that a plugin of its name needs; see berth/plugin.h", file.native());
  }
  return *plugin;
}

void require(const char* problem) {
  if (problem != nullptr) {
    throw Error("{:.300}", printable(problem));
  }
}

}  // namespace berth::plugins
