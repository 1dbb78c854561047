#include "buildtools/patch/make/readme.hpp"

#include "buildtools/patch/format/paths.hpp"
#include "common/error.hpp"
#include "common/process.hpp"
#include "common/text.hpp"

namespace berth::patch {
namespace {

std::string lines(const std::vector<std::string>& items) { return join(items, "\n") + "\n"; }

// Programs and libraries; or, if there are none, the folders in which something changes.
std::vector<std::string> components(const Manifest& manifest) {
  std::set<std::string> programs;
  std::set<std::string> folders;
  for (const Change& change : manifest.changes) {
    const Node& node = change.after.content.exists() ? change.after : change.before;
    const std::string_view name = nameOf(change.path);
    if (node.content.kind == Kind::kFile &&
        ((node.mode & 0111) != 0 || name.ends_with(".so") || name.contains(".so."))) {
      programs.insert(printable(name));
    }
    folders.insert(printable(parentOf(change.path).empty() ? change.path : parentOf(change.path)));
  }
  const std::set<std::string>& chosen = programs.empty() ? folders : programs;
  return {chosen.begin(), chosen.end()};
}

std::vector<std::string> requirements(const Manifest& manifest) {
  const Product& product = manifest.product;
  std::vector<std::string> items = {"Platform: Linux" +
                                    (product.architecture.empty() ? "" : " on " + product.architecture)};
  const auto add = [&](std::string_view label, const std::vector<std::string>& values) {
    if (!join(values, "").empty()) {
      items.push_back(fmt::format("{}: {}", label, join(values, ", ")));
    }
  };
  add("Product", {product.title()});
  add("Required patches", manifest.fix.required);
  add("Superseded patches", manifest.fix.superseded);
  if (!manifest.full) {
    items.emplace_back("The files that it changes have to be the released ones, byte for byte.");
    return items;
  }
  items.emplace_back("It holds whole files, and so also fits your own build of this version.");
  add("Prefix", {product.prefix});
  for (const auto& [name, value] : product.options) {
    add("Option " + name, {value});
  }
  add("Site patches", product.sitePatches);
  for (const auto& [library, versions] : manifest.libraries) {
    add("Library", {library + (versions.empty() ? "" : " (" + join({versions.begin(), versions.end()}, ", ") + ")")});
  }
  return items;
}

std::string restartStep(const Fix& fix) {
  return fix.restart.empty() ? "" : fmt::format("Restart {}.\n", join(fix.restart, ", "));
}

// Berth's own programs find their tree.
std::string topOption(const Product& product) {
  const bool hasOwnPrefix = !product.prefix.empty() && product.prefix != "/usr";
  return product.isBerth() ? "" : " --top " + (hasOwnPrefix ? printable(displayCommand({product.prefix})) : "FOLDER");
}

std::string beforeInstallation(const std::string& top) {
  return fmt::format(
      "Log on as root, or as the owner of the install. {0}\n"
      "Trust the vendor's key, once, and see whether the patch fits:\n"
      "    patchinstall{1} --trust KEY_FILE\n    patchinstall{1} -c PATCH\n",
      top.empty() ? "Set BERTH_TOP to its top folder,\nas its profile.berth and cshrc.berth do."
                  : "--top names its top folder.\npatchinstall comes with Berth, in the package berth-common.",
      top);
}

std::string afterInstallation(const Fix& fix, const std::string& top) {
  std::string text = fix.settings.empty() ? "" : "Unless you gave --settings or said yes to it, make these settings:\n";
  for (const Setting& setting : fix.settings) {
    text += fmt::format("    in {}: {}\n", printable(setting.file), setting.line());
  }
  return text + restartStep(fix) + fmt::format("Check the result with:\n    pversions{} -b {}\n", top, fix.build);
}

}  // namespace

std::string readmeFor(const Manifest& manifest) {
  const Fix& fix = manifest.fix;
  std::string text = fmt::format("{}\n", trim(fmt::format("{} Fix {} Readme", manifest.product.title(), fix.build)));
  const auto section = [&](std::string_view heading, const std::string& body) {
    text += fmt::format("\n{}\n\n{}", heading, body);
  };
  section("Abstract", fix.abstract + "\n");
  section("Description", (fix.description.empty() ? fix.abstract : fix.description) + "\n");
  section("1. List of fixes", lines(fix.fixes));
  section("2. Products or components affected", lines(components(manifest)));
  section("3. System requirements", lines(requirements(manifest)));
  text += "\n4. Installation and configuration\n";
  const std::string top = topOption(manifest.product);
  section("4.1 Before installation", beforeInstallation(top));
  section(
      "4.2 Installation steps",
      fmt::format("    patchinstall{} PATCH\n{}", top,
                  top.empty()
                      ? "Or, on every host of a running cluster, with the restarts:\n    patchinstall --cluster PATCH\n"
                      : ""));
  section("4.3 After installation", afterInstallation(fix, top));
  section("4.4 Uninstallation",
          fmt::format("    patchinstall{} -r {}\n{}{}", top, fix.build,
                      fix.settings.empty()
                          ? ""
                          : "This undoes the settings that patchinstall made. Undo any that you made yourself.\n",
                      restartStep(fix)));
  section("5. List of files", "");
  for (const Change& change : manifest.changes) {
    text += fmt::format("{:<7}{}\n", verbFor(change.before.content, change.after.content), printable(change.path));
  }
  return text;
}

}  // namespace berth::patch
