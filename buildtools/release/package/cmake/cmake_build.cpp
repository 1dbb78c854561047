#include "buildtools/release/package/cmake/cmake_build.hpp"

#include <re2/re2.h>

#include <nlohmann/json.hpp>

#include "buildtools/release/package/cmake/cpack_settings.hpp"
#include "buildtools/release/package/host.hpp"
#include "buildtools/release/package/rpm_macros.hpp"
#include "buildtools/release/source/unpack.hpp"
#include "common/error.hpp"
#include "common/mapped_file.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

constexpr const char* kFileApi = ".cmake/api/v1";

std::string optionName(const std::string& name) { return "WITH_" + toUpper(name); }

}  // namespace

// The folders' names hold no version, so that the compiler cache serves the next snapshot.
CMakeBuild::CMakeBuild(const PackageJob& job)
    : job_(job), source_(job.environment.folder() / "source"), folder_(job.environment.folder() / "build") {}

// Only what the user's file defines counts: rpm's own defaults describe an RPM distribution, and DEBs are made too.
std::string CMakeBuild::macroOr(const std::string& name, const std::string& fallback) const {
  const RE2 definition(fmt::format(R"((?m)^\s*%{}\s)", RE2::QuoteMeta(name)), RE2::Latin1);
  return RE2::PartialMatch(job_.options.rpmMacros.value_or(""), definition)
             ? expandRpmMacros(job_.environment, fmt::format("%{{{}}}", name))
             : fallback;
}

Arguments CMakeBuild::configureArguments() const {
  // Added after project(), where the project's own CMAKE_CXX_FLAGS cannot replace it.
  const fs::path extraFlags = job_.environment.folder() / "flags.cmake";
  writeFile(extraFlags, fmt::format("add_compile_options(\"$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:{}>\")\n",
                                    job_.environment.prefixMapFlag()));
  Arguments arguments = {"cmake", "-S", source_, "-B", folder_, "-G", "Ninja", "-Wno-unused-cli"};
  const auto define = [&](const std::string& name, const std::string& value) {
    arguments.push_back(fmt::format("-D{}={}", name, value));
  };
  define("CMAKE_BUILD_TYPE", "Release");
  // In place of CMake's -O3, and where a project's own CMAKE_CXX_FLAGS leave them alone.
  Environment flags = distributionFlags(job_.environment);
  for (const auto& [language, variable] :
       {std::pair{"C", "CFLAGS"}, std::pair{"CXX", "CXXFLAGS"}, std::pair{"Fortran", "FFLAGS"}}) {
    define(fmt::format("CMAKE_{}_FLAGS_RELEASE", language),
           fmt::format("-DNDEBUG {} {}", flags["CPPFLAGS"], macroOr("optflags", flags[variable])));
  }
  for (const char* kind : {"EXE", "MODULE", "SHARED"}) {
    define(fmt::format("CMAKE_{}_LINKER_FLAGS_RELEASE", kind), flags["LDFLAGS"]);
  }
  define("CMAKE_PROJECT_INCLUDE", extraFlags);
  define("CMAKE_BUILD_RPATH_USE_ORIGIN", "ON");  // the build folder's length would change the layout of programs
  define("CMAKE_INSTALL_PREFIX", macroOr("_prefix", "/usr"));
  define("CMAKE_INSTALL_SYSCONFDIR", sysconfdir_);
  define("CMAKE_INSTALL_LOCALSTATEDIR", macroOr("_localstatedir", "/var"));
  if (const std::string libdir = macroOr("_libdir", ""); !libdir.empty()) {
    define("CMAKE_INSTALL_LIBDIR", libdir);
  }
  if (job_.environment.has("ccache")) {
    define("CMAKE_C_COMPILER_LAUNCHER", "ccache");
    define("CMAKE_CXX_COMPILER_LAUNCHER", "ccache");
  }
  arguments = arguments + job_.project.settings.cmakeArguments;
  for (const auto& [name, enabled] : job_.options.switches) {
    for (const std::string& spelling : std::set{optionName(name), "WITH_" + name}) {
      define(spelling, enabled ? "ON" : "OFF");
    }
  }
  return arguments;
}

void CMakeBuild::configure(const Log& log) {
  unpackTarball(job_.tarballPath, source_);
  fs::create_directories(folder_ / kFileApi / "query");
  writeFile(folder_ / kFileApi / "query/codemodel-v2", "");
  sysconfdir_ = macroOr(fmt::format("_{}_sysconfdir", job_.tarball.project), macroOr("_sysconfdir", "/etc"));
  sysconfdir_ = (fs::path(sysconfdir_) / "").lexically_normal().parent_path();
  log.run(job_.environment.command(configureArguments()));
  requireSwitchesDeclared();

  const CPackSettings settings = CPackSettings::read(job_.environment, folder_, "");
  for (const char* unused : {"INSTALL_COMMANDS", "INSTALL_SCRIPT", "INSTALL_SCRIPTS", "PRE_BUILD_SCRIPTS",
                             "POST_BUILD_SCRIPTS", "RPM_DEBUGINFO_PACKAGE", "DEBIAN_DEBUGINFO_PACKAGE"}) {
    if (const std::string value = settings.get({unused}); !value.empty() && toUpper(value) != "OFF") {
      warn(fmt::format("CPACK_{} has no effect: the packages hold what the install rules give, stripped", unused));
    }
  }
  // A program may hold its prefix, so one that the project names for its packages has to be configured too.
  const std::string prefix = settings.get({"PACKAGING_INSTALL_PREFIX"});
  if (!prefix.empty() && prefix != "/usr") {
    log.run(job_.environment.command({"cmake", "-DCMAKE_INSTALL_PREFIX=" + macroOr("_prefix", prefix), folder_}));
  }
}

// option() gives a cache entry its type; one that only the command line made has none.
void CMakeBuild::requireSwitchesDeclared() const {
  static const RE2 kOption(R"((?m)^WITH_(\w+):(?:BOOL|STRING)=)", RE2::Latin1);
  const std::string cache = readFile(folder_ / "CMakeCache.txt");
  std::set<std::string> declared;
  std::vector<std::string> shown;
  re2::StringPiece rest = cache;
  for (std::string name; RE2::FindAndConsume(&rest, kOption, &name);) {
    declared.insert(name);
    shown.push_back(name == toUpper(name) ? toLower(name) : name);
  }
  for (const auto& [name, enabled] : job_.options.switches) {
    if (!declared.contains(toUpper(name)) && !declared.contains(name)) {
      throw Error("the project has no option '{}', which would be option({}) in CMake; it has {}", name,
                  optionName(name), shown.empty() ? "none" : join(shown, ", "));
    }
  }
}

void CMakeBuild::compile(const Log& log) const {
  log.run(job_.environment.command({"ninja", "-j", std::to_string(job_.environment.jobs())}, folder_));
}

void CMakeBuild::test(const Log& log) const {
  Command command = job_.environment.command(job_.project.settings.packageTest, folder_);
  command.environment["CTEST_PARALLEL_LEVEL"] = std::to_string(job_.environment.jobs());
  log.run(command);
}

// ninja lists each object's headers, indented, and the rules name the libraries.
std::vector<std::string> CMakeBuild::outsideInputs() const {
  static const RE2 kStaticLibrary(R"( (/\S+\.a)\b)", RE2::Latin1);
  std::set<std::string> paths;
  const std::string headers = outputOf(job_.environment.command({"ninja", "-t", "deps"}, folder_));
  for (const Line& line : splitLines(headers)) {
    if (line.text.starts_with("    /")) {
      paths.emplace(trim(line.text));
    }
  }
  const MappedFile rules(folder_ / "build.ninja");
  re2::StringPiece rest(rules.bytes().data(), rules.bytes().size());
  for (std::string library; RE2::FindAndConsume(&rest, kStaticLibrary, &library);) {
    paths.insert(library);
  }
  std::vector<std::string> outside;
  for (const fs::path path : paths) {
    if (!path.native().starts_with(job_.environment.folder().native())) {
      outside.push_back(path.lexically_normal());
    }
  }
  return outside;
}

std::set<std::string> CMakeBuild::componentNames() const {
  const CPackSettings settings = CPackSettings::read(job_.environment, folder_, "");
  if (!settings.get({"COMPONENTS_ALL_SET_BY_USER"}).empty()) {
    const std::vector<std::string> chosen = split(settings.get({"COMPONENTS_ALL"}), ';');
    return {chosen.begin(), chosen.end()};
  }
  // cmake-file-api(7): each "directory" object lists its install rules.
  std::set<std::string> names;
  for (const fs::directory_entry& reply : fs::directory_iterator(folder_ / kFileApi / "reply")) {
    if (reply.path().filename().native().starts_with("directory-")) {
      for (const nlohmann::json& rule : nlohmann::json::parse(readFile(reply)).value("installers", nlohmann::json())) {
        names.insert(rule.value("component", "Unspecified"));
      }
    }
  }
  return names;
}

void CMakeBuild::install(const Log& log) {
  for (const std::string& name : componentNames()) {
    components_.push_back({name, job_.environment.folder() / "installed" / std::to_string(components_.size())});
    // DESTDIR also catches an absolute DESTINATION.
    Command command = job_.environment.command({"cmake", "--install", folder_, "--strip", "--component", name});
    command.environment["DESTDIR"] = components_.back().root;
    log.run(command);
  }
  finishComponents(components_, sysconfdir_, job_.environment);
}

}  // namespace berth::release
