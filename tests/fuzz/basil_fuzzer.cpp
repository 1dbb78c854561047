#include "daemons/plugins/alps/basil.hpp"
#include "tests/fuzz/fuzzer.hpp"

// It reads all that the plugin hands over.
void fuzz(const std::string& input) {
  const auto takeNode = [](void*, const berth_node* node) {
    for (const berth_segment& segment : std::span(node->segments, node->segment_count)) {
      for (const std::string_view label : std::span(segment.labels, segment.label_count)) {
        promise(!label.contains('\0'));
      }
    }
    promise(node->segment_count > 0 || node->outage != nullptr);
  };
  berth::alps::readInventory(berth::alps::Reply(input),
                             {nullptr, [](void*, const char* name, const char*) { promise(*name != '\0'); }, takeNode,
                              [](void*, uint64_t, const char* job) { promise(job != nullptr); }});
}
