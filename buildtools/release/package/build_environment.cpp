#include "buildtools/release/package/build_environment.hpp"

#include "common/text.hpp"

namespace berth::release {
namespace {

std::string systemPath() {
  const fs::path home = (fs::path(variable(userEnvironment(), "HOME")) / "").lexically_normal();
  std::vector<std::string> folders = split(variable(userEnvironment(), "PATH"), ':');
  std::erase_if(folders, [&](const std::string& folder) {
    return !folder.starts_with('/') ||
           (home.has_relative_path() && (fs::path(folder) / "").lexically_normal().native().starts_with(home.native()));
  });
  return folders.empty() ? "/usr/bin:/bin" : join(folders, ":");
}

}  // namespace

BuildEnvironment::BuildEnvironment(fs::path folder, const fs::path& compilerCache, int64_t time, unsigned jobs)
    : folder_(std::move(folder)), jobs_(jobs) {
  fs::create_directory(home());
  fs::create_directory(temporary());
  variables_ = {
      {"PATH", systemPath()},
      {"HOME", home()},
      {"TMPDIR", temporary()},
      {"LC_ALL", "C.UTF-8"},
      {"TZ", "UTC"},
      {"SOURCE_DATE_EPOCH", std::to_string(time)},
      {"RPM_BUILD_NCPUS", std::to_string(jobs)},
      // A build that asks git for its version must not find a checkout around the work folder.
      {"GIT_CEILING_DIRECTORIES", folder_},
      {"CCACHE_DIR", compilerCache},
      {"CCACHE_TEMPDIR", temporary()},
      {"CCACHE_CONFIGPATH", "/dev/null"},
      {"CCACHE_MAXSIZE", "2G"},
      // ccache's direct mode overlooks a new header that hides an old one, and would then differ from a cold build.
      {"CCACHE_NODIRECT", "1"},
  };
}

Command BuildEnvironment::command(Arguments arguments, const fs::path& in) const {
  return {.arguments = std::move(arguments), .folder = in.empty() ? folder_ : in, .environment = variables_};
}

}  // namespace berth::release
