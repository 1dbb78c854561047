#include "buildtools/release/package/cmake/cpack_settings.hpp"

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::release {
namespace {

// Only CMake can evaluate CMake. One file for each variable needs no quoting.
constexpr std::string_view kDumpScript = R"cmake(
include("${BUILD}/CPackConfig.cmake" OPTIONAL)
set(CPACK_GENERATOR "${GENERATOR}")
if(CPACK_PROJECT_CONFIG_FILE)
  include("${CPACK_PROJECT_CONFIG_FILE}")
endif()
get_cmake_property(names VARIABLES)
foreach(name IN LISTS names)
  if(name MATCHES "^CPACK_([^/]+)$")
    file(WRITE "${OUT}/${CMAKE_MATCH_1}" "${${name}}")
  endif()
endforeach()
)cmake";

// CMake reads nothing inside a bracket argument, but drops a newline at its start.
std::string bracketed(std::string_view text) {
  std::string equals = "=";
  while (text.contains("]" + equals)) {
    equals += '=';
  }
  return fmt::format("[{0}[\n{1}]{0}]", equals, text);
}

}  // namespace

CPackSettings CPackSettings::read(const BuildEnvironment& environment, const fs::path& buildFolder,
                                  const std::string& generator) {
  const fs::path folder = environment.temporary() / "cpack-variables";
  const fs::path script = environment.temporary() / "cpack-variables.cmake";
  writeFile(script, kDumpScript);
  outputOf(environment.command({"cmake", "-DBUILD=" + buildFolder.native(), "-DGENERATOR=" + generator,
                                "-DOUT=" + folder.native(), "-P", script}));
  CPackSettings settings;
  for (const std::string& name : listTree(folder)) {
    settings.set(name, readFile(folder / name));
  }
  removeTree(folder);

  // CPack's stand-ins for what the project left unsaid.
  std::erase_if(settings.values_, [generic = settings.get({"DEFAULT_PACKAGE_DESCRIPTION_FILE"})](const auto& entry) {
    return (entry.first == "PACKAGE_DESCRIPTION_FILE" && entry.second == generic) ||
           (entry.first == "PACKAGE_DESCRIPTION_SUMMARY" && entry.second.ends_with(" built using CMake")) ||
           (entry.first == "PACKAGE_VENDOR" && entry.second == "Humanity");
  });
  return settings;
}

std::string CPackSettings::get(std::initializer_list<std::string> names) const {
  for (const std::string& name : names) {
    if (const auto found = values_.find(name); found != values_.end() && !found->second.empty()) {
      return found->second;
    }
  }
  return {};
}

void CPackSettings::setDefault(const std::string& name, std::string value) {
  if (get({name}).empty() && !value.empty()) {
    set(name, std::move(value));
  }
}

void CPackSettings::append(const std::string& name, const std::string& item, std::string_view separator) {
  std::string& value = values_[name];
  value.append(value.empty() ? "" : separator).append(item);
}

CPackSettings CPackSettings::forComponent(const std::string& family, const std::string& component) const {
  CPackSettings result;
  for (const std::string& prefix :
       {family + "_", fmt::format("{}_{}_", family, toUpper(component)), fmt::format("{}_{}_", family, component)}) {
    for (const auto& [name, value] : values_) {
      if (name.starts_with(prefix)) {
        result.set(fmt::format("{}_{}", family, name.substr(prefix.size())), value);
      }
    }
  }
  return result;
}

std::string CPackSettings::script() const {
  std::string text;
  for (const auto& [name, value] : values_) {
    text += fmt::format("set({} {})\n", bracketed("CPACK_" + name), bracketed(value));
  }
  return text;
}

}  // namespace berth::release
