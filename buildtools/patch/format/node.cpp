#include "buildtools/patch/format/node.hpp"

#include "buildtools/patch/format/paths.hpp"
#include "common/error.hpp"
#include "common/sha256.hpp"
#include "common/text.hpp"

namespace berth::patch {

Content Content::ofFile(std::string_view bytes) { return {Kind::kFile, bytes.size(), sha256(bytes)}; }

std::string describe(const Content& content) {
  switch (content.kind) {
    case Kind::kAbsent:
      return "nothing";
    case Kind::kFile:
      return fmt::format("a file with SHA-256 {:.12}", content.identity);
    case Kind::kFolder:
      return "a folder";
    case Kind::kLink:
      return "a link to " + printable(content.identity);
    case Kind::kOther:
      break;
  }
  return "a device, pipe or socket";
}

bool isPortableXattr(std::string_view name) { return name == "security.capability" || name.starts_with("user."); }

}  // namespace berth::patch
