#include "buildtools/patch/format/patch_file.hpp"
#include "buildtools/patch/format/paths.hpp"
#include "tests/fuzz/fuzzer.hpp"

using berth::patch::Manifest;

// The input is a patch file, with or without its gzip layer, or a manifest alone.
void fuzz(const std::string& input) {
  const berth::File file = berth::File::inMemory();
  file.write(input);
  file.rewind();
  const Manifest manifest =
      input.starts_with('{') ? Manifest::parse(input) : berth::patch::Patch::read(file, {}).manifest;
  for (const berth::patch::Change& change : manifest.changes) {
    promise(!change.path.starts_with('/') && !("/" + change.path + "/").contains("/../"));
  }
  promise(Manifest::parse(manifest.text()).text() == manifest.text());
}
