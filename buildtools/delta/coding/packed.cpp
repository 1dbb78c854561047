#include "buildtools/delta/coding/packed.hpp"

#include "buildtools/delta/coding/compressors.hpp"
#include "buildtools/delta/fields.hpp"

namespace berth::delta {
namespace {

// A stream is its size, its compressed size, and the compressed bytes.
std::string packStream(const std::string& stream, View old = {}) {
  std::string packed;
  appendNumber(packed, stream.size());
  appendSized(packed, compressBest(old, viewOf(stream)));
  return packed;
}

std::string takeStream(View& packed, size_t limit, View old = {}) {
  const uint64_t size = takeNumber(packed);
  requireSound(size <= limit);
  std::string stream(size, '\0');
  decompress(old, takeSized(packed), bytesOf(stream));
  return stream;
}

// Each edit is a distance and a difference, in two streams. Where one foretells the other, both go in the first. Where
// edits are dense, the first is empty, and the second has a difference for every byte of the file.
std::string packEdits(const Content& content) {
  std::string distances;
  std::string differences;
  std::string both;
  size_t next = 0;
  for (const Copy& copy : content.alignment) {
    forEachEdit(content.old, content.wanted, copy, [&](size_t position, size_t from) {
      appendNumber(distances, position - next);
      appendNumber(both, position - next);
      differences.push_back(static_cast<char>(content.wanted[position] - content.old[from]));
      both.push_back(differences.back());
      next = position + 1;
    });
  }
  const size_t together = estimateCompressed(viewOf(both));
  const size_t apart = estimateCompressed(viewOf(distances)) + estimateCompressed(viewOf(differences));
  const bool isDense = differences.size() > content.wanted.size() / 16 || content.wanted.size() < kLargeSize;
  const std::string sparse =
      together < apart ? packStream(both) + packStream({}) : packStream(distances) + packStream(differences);
  std::string all(isDense ? content.wanted.size() : 0, '\0');
  for (const Copy& copy : isDense ? content.alignment : Alignment()) {
    forEachEdit(content.old, content.wanted, copy, [&](size_t position, size_t from) {
      all[position] = static_cast<char>(content.wanted[position] - content.old[from]);
    });
  }
  const std::string dense = isDense ? packStream({}) + packStream(all) : sparse;
  return dense.size() < sparse.size() ? dense : sparse;
}

void unpackEdits(View& packed, const Content& content) {
  for (const Copy& copy : content.alignment) {
    std::ranges::copy(content.old.subspan(copy.from, copy.length), content.output.subspan(copy.to).begin());
  }
  const std::string first = takeStream(packed, 2 * content.output.size());
  const std::string second = takeStream(packed, content.output.size());
  for (size_t position = 0; first.empty() && position < second.size(); ++position) {
    addTo<uint8_t>(content.output, position, static_cast<uint8_t>(second[position]));
  }
  View distances = viewOf(first);
  View separate = viewOf(second);
  View& differences = second.empty() ? distances : separate;
  for (size_t position = 0; !distances.empty(); ++position) {
    position += takeNumber(distances);
    requireSound(position < content.output.size());
    addTo<uint8_t>(content.output, position, takeBytes(differences, 1)[0]);
  }
}

}  // namespace

std::string packContent(const Content& content, bool withEdits) {
  const std::string edits = withEdits ? packEdits(content) : "";
  std::string literals;
  forEachGap(content.alignment, content.wanted.size(),
             [&](size_t start, size_t length) { literals += textOf(content.wanted.subspan(start, length)); });
  return edits + packStream(literals, content.old);
}

void unpackContent(View packed, const Content& content, bool withEdits) {
  if (withEdits) {
    unpackEdits(packed, content);
  }
  const std::string stream = takeStream(packed, content.output.size(), content.old);
  View literals = viewOf(stream);
  forEachGap(content.alignment, content.output.size(), [&](size_t start, size_t length) {
    std::ranges::copy(takeBytes(literals, length), content.output.subspan(start).begin());
  });
  requireSound(packed.empty() && literals.empty());
}

}  // namespace berth::delta
