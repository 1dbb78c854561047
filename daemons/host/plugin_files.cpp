#include "daemons/host/plugin_files.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"
#include "daemons/host/places.hpp"
#include "daemons/host/trusted_program.hpp"

namespace berth {

fs::path pluginRunner() { return siblingProgram("berth-plugins"); }

std::vector<fs::path> ownPlugins() {
  std::vector<fs::path> files;
  try {
    for (const fs::path& file : fs::directory_iterator(pluginRunner().replace_filename("plugins"))) {
      if (file.extension() == ".so") {
        files.push_back(file);
      }
    }
  } catch (const std::runtime_error&) {
    return {};
  }
  std::ranges::sort(files);
  return files;
}

fs::path findPlugin(const std::string& setting, const fs::path& siteFolder) {
  const std::string name = replaceAll(setting, "/", "_") + ".so";
  if (const fs::path file = siteFolder / name; !siteFolder.empty() && fs::exists(file)) {
    requireTrusted(file, file, "");
    return file;
  }
  const fs::path own = pluginRunner().replace_filename("plugins") / name;
  if (!fs::exists(own)) {
    throw Error("there is no {} in {}{}; install its package, or set PluginDir on this host", name,
                own.parent_path().native(), siteFolder.empty() ? "" : " or " + siteFolder.native());
  }
  return own;
}

}  // namespace berth
