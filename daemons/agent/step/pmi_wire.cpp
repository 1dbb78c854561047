#include "daemons/agent/step/pmi_wire.hpp"

#include <algorithm>

#include "common/error.hpp"
#include "common/text.hpp"

namespace berth::step {
namespace {

constexpr size_t kRequestLimit = 65536;
constexpr size_t kLengthSize = 6;

void addPair(PmiRequest& request, std::string_view pair) {
  if (auto [key, value, hasEquals] = Assignment::of(pair); hasEquals) {
    request.emplace(std::move(key), std::move(value));
  }
}

PmiRequest parseLine(std::string_view line) {
  PmiRequest request;
  // A value, which comes last, may hold spaces.
  const size_t value = std::min(line.find(" value="), line.size());
  for (const std::string& word : split(line.substr(0, value), ' ')) {
    addPair(request, word);
  }
  addPair(request, line.substr(std::min(value + 1, line.size())));
  return request;
}

PmiRequest parsePairs(std::string_view text) {
  PmiRequest request;
  std::string pair;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != ';' || text.substr(at).starts_with(";;")) {
      pair += text[at];
      at += text[at] == ';' ? 1 : 0;
    } else {
      addPair(request, std::exchange(pair, ""));
    }
  }
  return request;
}

}  // namespace

std::optional<PmiRequest> takePmiRequest(std::string& received, int version) {
  size_t size = std::min(received.find('\n'), received.size()) + 1;
  if (version == 2) {
    size = kLengthSize +
           (received.size() < kLengthSize
                ? 0
                : parseNumber(trim(std::string_view(received).substr(0, kLengthSize))).value_or(kRequestLimit));
  }
  if (size > kRequestLimit) {
    throw Error("a PMI request is malformed, or over the limit of {} bytes", kRequestLimit);
  }
  if (received.size() < size) {
    return std::nullopt;
  }
  const std::string text = received.substr(0, size);
  received.erase(0, size);
  return version == 2 ? parsePairs(std::string_view(text).substr(kLengthSize)) : parseLine(trim(text));
}

std::string formatPmiReply(const PmiReply& reply, int version) {
  std::string text;
  for (const auto& [key, value] : reply) {
    text += version == 2 ? fmt::format("{}={};", key, replaceAll(value, ";", ";;"))
                         : fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
  }
  return version == 2 ? fmt::format("{:<{}}{}", text.size(), kLengthSize, text) : text + "\n";
}

// Each block is a first node, a count of nodes, and the tasks on each. A reader starts again if the blocks run out.
std::string describeMapping(const std::vector<uint32_t>& nodeOfTask) {
  struct Block {
    size_t first;
    size_t nodes;
    ptrdiff_t tasks;
    bool operator==(const Block&) const = default;
  };
  std::vector<Block> blocks;
  for (auto run = nodeOfTask.begin(); run != nodeOfTask.end();) {
    const auto end = std::find_if(run, nodeOfTask.end(), [&](uint32_t node) { return node != *run; });
    if (!blocks.empty() && blocks.back().tasks == end - run && blocks.back().first + blocks.back().nodes == *run) {
      ++blocks.back().nodes;
    } else {
      blocks.push_back({*run, 1, end - run});
    }
    run = end;
  }
  blocks.resize(std::ranges::count(blocks, blocks.front()) == std::ssize(blocks) ? 1 : blocks.size());
  std::string text = "(vector";
  for (const Block& block : blocks) {
    text += fmt::format(",({},{},{})", block.first, block.nodes, block.tasks);
  }
  return text + ")";
}

}  // namespace berth::step
