#include "daemons/host/places.hpp"

#include "common/build_info.hpp"
#include "common/error.hpp"
#include "common/install_tree.hpp"

namespace berth {

fs::path ownFolder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

fs::path ownPrefix() {
  const fs::path above = ownFolder().parent_path();
  return above.filename() == "libexec" ? above.parent_path() : above;
}

fs::path defaultConfigFile() {
  const fs::path folder = berthConfigFolder();
  const fs::path own = ownPrefix() / folder / "berth.conf";
  return folder.is_absolute() || fs::exists(own) ? own : "/" / folder / "berth.conf";
}

std::string readIncluded(const std::string& file) {
  const bool isGone = !fs::exists(file) &&
                      fs::weakly_canonical(file) == fs::weakly_canonical(topOfTree(ownPrefix()) / kTreeSettingsFile);
  return isGone ? std::string() : readFile(file);
}

fs::path siblingProgram(const std::string& name) {
  const fs::path here = ownFolder();
  for (const char* folder : {".", "../libexec/berth", "../sbin", "../bin", "../../bin"}) {
    if (const fs::path program = (here / folder / name).lexically_normal(); fs::exists(program)) {
      return program;
    }
  }
  throw Error("{} is not installed beside {}; install the package that has it{}", name, here.native(),
              name == "berth-profile" ? ", berth-hdf5" : "");
}

std::vector<fs::path> socketsToCall(const Environment& environment) {
  if (const fs::path socket = variable(environment, "BERTH_SOCKET"); !socket.empty()) {
    return {socket};
  }
  const fs::path folder = variable(environment, "BERTH_DIR");
  return {(folder.empty() ? kControllerRunFolder : folder) / kControllerSocket,
          (folder.empty() ? kAgentRunFolder : folder) / kAgentSocket};
}

}  // namespace berth
