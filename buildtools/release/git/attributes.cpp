#include "buildtools/release/git/attributes.hpp"

#include <algorithm>

#include "common/text.hpp"

namespace berth::release {

ExportAttributes ExportAttributes::read(const SealedRepository& repository, const std::string& commit,
                                        const std::vector<std::string>& paths) {
  ExportAttributes result;
  if (std::ranges::none_of(paths, [](const std::string& path) { return path.ends_with(".gitattributes"); })) {
    return result;
  }
  outputOf(repository.command({"read-tree", commit}));
  const std::string answers = outputOf(repository.command({"check-attr", "--cached", "--all", "--stdin", "-z"}),
                                       join(paths, std::string_view("\0", 1)));
  for (std::string_view rest = answers; !rest.empty();) {
    const auto next = [&] {
      const std::string_view field = rest.substr(0, rest.find('\0'));
      rest.remove_prefix(std::min(rest.size(), field.size() + 1));
      return field;
    };
    const std::string_view path = next();
    const std::string_view attribute = next();
    const std::string_view value = next();
    // By gitattributes(5), no others change a file where no filter is configured and LF is the native line ending.
    if (attribute == "export-subst" || attribute == "ident" || attribute == "working-tree-encoding" ||
        (attribute == "eol" && value != "lf")) {
      result.converted.emplace(path);
    } else if (attribute == "export-ignore" && value == "set") {
      result.ignored.emplace(path);
    }
  }
  return result;
}

}  // namespace berth::release
