#include "buildtools/release/package/spec_build.hpp"

#include "buildtools/release/package/rpm_macros.hpp"
#include "buildtools/release/source/unpack.hpp"
#include "common/error.hpp"

namespace berth::release {
namespace {

// Asking rpm about a database that is not there would create one.
bool hostHasRpmDatabase(const BuildEnvironment& environment) {
  const fs::path database = expandRpmMacros(environment, "%{_dbpath}");
  return fs::is_directory(database) && !fs::is_empty(database) &&
         !capture(environment.command({"rpm", "--query", "--all"})).output.empty();
}

// Returns the folder that the packages are in.
fs::path runRpmbuild(const PackageJob& job, const Log& log, const std::string& mode) {
  const BuildEnvironment& environment = job.environment;
  const fs::path top = environment.folder() / ("rpm" + mode);
  unpackTarball(job.tarballPath, top / "tree");
  const fs::path spec = top / "tree" / job.tarball.spec.value_or("");
  if (!fs::is_regular_file(spec)) {
    throw Error("the tarball has no {}; correct `spec` in {}", job.tarball.spec.value_or("spec"), kSettingsFile);
  }
  // Further sources and patches lie beside the spec.
  fs::copy_file(job.tarballPath, spec.parent_path() / job.tarball.fileName(), fs::copy_options::overwrite_existing);
  fs::create_directory(top / "packages");

  Arguments arguments = {"rpmbuild", mode};
  const auto define = [&](std::string_view name, const std::string& value) {
    arguments = arguments + Arguments{"--define", fmt::format("{} {}", name, value)};
  };
  define("_topdir", top);
  define("_sourcedir", spec.parent_path());
  define("_rpmdir", top / "packages");
  define("_srcrpmdir", top / "packages");
  define("_rpmfilename", "%%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm");
  // Where rpm makes debug packages, it needs the real paths, and rewrites them itself.
  if (expandRpmMacros(environment, "%{?_enable_debug_packages}").empty()) {
    define("optflags", expandRpmMacros(environment, "%{optflags}") + " " + environment.prefixMapFlag());
  }
  if (!hostHasRpmDatabase(environment)) {
    arguments.emplace_back("--nodeps");
    define("_dbpath", top / "database");
  }
  for (const auto& [name, enabled] : job.options.switches) {
    if (!readFile(spec).contains(name)) {
      warn(fmt::format("{} does not mention the option '{}'", spec.filename().native(), name));
    }
    // A switch from the macro file can have a value, such as a path, which --with would overwrite.
    if (expandRpmMacros(environment, fmt::format("%{{defined _with{}_{}}}", enabled ? "" : "out", name)) == "0") {
      arguments = arguments + Arguments{enabled ? "--with" : "--without", name};
    }
    arguments = arguments + Arguments{"--undefine", fmt::format("_with{}_{}", enabled ? "out" : "", name)};
  }
  log.run(environment.command(arguments + Arguments{spec}));
  return top / "packages";
}

}  // namespace

std::vector<fs::path> buildRpmsFromSpec(const PackageJob& job, const Log& log) {
  return packagesIn(runRpmbuild(job, log, "-bb"), ".rpm");
}

std::vector<fs::path> buildSourceRpm(const PackageJob& job, const Log& log) {
  return packagesIn(runRpmbuild(job, log, "-bs"), ".rpm");
}

}  // namespace berth::release
