#include "daemons/plugins/alps/basil.hpp"

#include <algorithm>
#include <vector>

#include "common/text.hpp"

namespace berth::alps {
namespace {

using pugi::xml_node;

// Above any real figure, and low enough for a product of two.
constexpr uint64_t kNumberLimit = UINT32_MAX;
constexpr uint64_t kRangeLimit = 1'000'000;
constexpr uint64_t kSegmentLimit = 64;

// Only a batch node that is up takes jobs.
std::string outageOf(xml_node node) {
  const std::string state = toUpper(node.attribute("state").as_string("UNKNOWN"));
  const std::string role = toUpper(node.attribute("role").as_string("UNKNOWN"));
  if (state != "UP") {
    return "ALPS reports it as " + state;
  }
  return role == "BATCH" ? "" : "ALPS gives it the role " + role;
}

uint64_t countOf(xml_node array, const char* name) {
  return static_cast<uint64_t>(std::ranges::distance(array.children(name)));
}

// Moab's sites write their features as MOAB:FEATURE=NAME.
void addLabels(std::vector<const char*>& labels, xml_node owner) {
  constexpr std::string_view kPrefix = "MOAB:FEATURE=";
  for (const xml_node label : owner.child("LabelArray").children("Label")) {
    const char* name = label.attribute("name").value();
    labels.push_back(name + (std::string_view(name).starts_with(kPrefix) ? kPrefix.size() : 0));
  }
}

struct NodeFacts {
  std::string outage;
  std::vector<berth_segment> segments;
  std::vector<std::vector<const char*>> labels;  // by segment
  std::vector<const char*> accelerators;

  // A CPU is a compute unit or, before those came with 1.3, a processor.
  void addSegment(xml_node segment, xml_node node) {
    const uint64_t units = countOf(segment.child("ComputeUnitArray"), "ComputeUnit");
    const uint64_t cpus = units > 0 ? units : countOf(segment.child("ProcessorArray"), "Processor");
    uint64_t kilobytes = 0;
    for (const xml_node memory : segment.child("MemoryArray").children("Memory")) {
      kilobytes += std::min(numberOf(memory, "page_size_kb") * numberOf(memory, "page_count"), kNumberLimit << 8);
    }
    if (cpus > 0) {
      addLabels(labels.emplace_back(), segment);
      if (segment != node) {
        addLabels(labels.back(), node);
      }
      segments.push_back({cpus, kilobytes, labels.back().data(), labels.back().size()});
    }
  }

  void report(uint64_t id, const berth_survey& survey) const {
    const berth_node node{id,
                          outage.empty() ? nullptr : outage.c_str(),
                          segments.data(),
                          segments.size(),
                          accelerators.data(),
                          accelerators.size()};
    survey.take_node(survey.sink, &node);
  }
};

// Segments are numbered across the sockets. In 1.0 a node may have none, and hold its processors itself.
void readNode(xml_node node, const berth_survey& survey) {
  NodeFacts facts{outageOf(node)};
  const auto addSegmentsOf = [&](xml_node owner) {
    for (const xml_node segment : owner.child("SegmentArray").children("Segment")) {
      facts.addSegment(segment, node);
    }
  };
  std::ranges::for_each(node.child("SocketArray").children("Socket"), addSegmentsOf);
  addSegmentsOf(node);
  if (facts.segments.empty()) {
    facts.addSegment(node, node);
  }
  if (facts.segments.empty() && facts.outage.empty()) {
    facts.outage = "ALPS lists no processors for it";
  }
  for (const xml_node accelerator : node.child("AcceleratorArray").children("Accelerator")) {
    if (toUpper(accelerator.attribute("state").value()) == "UP") {
      facts.accelerators.push_back(accelerator.attribute("family").value());
    }
  }
  facts.report(numberOf(node, "node_id"), survey);
}

// Alike nodes, with a list of ranges of their ids. The figures are those of a whole node.
void readGroup(xml_node group, const berth_survey& survey, uint64_t& count) {
  NodeFacts facts{outageOf(group)};
  const uint64_t parts = std::clamp<uint64_t>(group.attribute("numa_nodes").as_ullong(), 1, kSegmentLimit + 1);
  const uint64_t cpus = numberOf(group, "compute_units");
  const uint64_t kilobytes = numberOf(group, "page_size_kb") * numberOf(group, "page_count");
  for (uint64_t i = 0; i < parts; ++i) {
    facts.segments.push_back({(cpus + parts - 1 - i) / parts, (kilobytes + parts - 1 - i) / parts});
  }
  if (toUpper(group.attribute("accel_state").value()) == "UP") {
    facts.accelerators.push_back(group.attribute("accels").value());
  }
  for (const std::string& range : split(group.child_value(), ',')) {
    const std::vector<std::string> ends = splitFields(range, '-');
    const std::optional<uint64_t> first = parseNumber(trim(ends.front()));
    const std::optional<uint64_t> last = parseNumber(trim(ends.back()));
    if (ends.size() > 2 || !first || !last || *last < *first || *last > kNumberLimit ||
        count + *last - *first >= kRangeLimit) {
      throw Error("'{:.80}' is no range of nodes, or is over the limit of {}", trim(range), kRangeLimit);
    }
    for (uint64_t id = *first; id <= *last; ++id, ++count) {
      facts.report(id, survey);
    }
  }
}

}  // namespace

Reply::Reply(std::string text) : text_(std::move(text)) {
  if (const auto result = document_.load_buffer_inplace(text_.data(), text_.size()); !result) {
    throw Error("the reply is cut off or malformed: {} at byte {}", toLower(result.description()), result.offset);
  }
  const std::string_view status = data().attribute("status").value();
  if (std::string_view(document_.document_element().name()) != "BasilResponse" || status.empty()) {
    throw Error("the reply is not BASIL");
  }
  if (status != "SUCCESS") {
    std::string message;
    for (const xml_node each : data().children("Message")) {
      message += fmt::format("{}{}", message.empty() ? "" : "; ", trim(each.child_value()));
    }
    throw Failure("ALPS says: " + (message.empty() ? std::string(status) : message),
                  std::string_view(data().attribute("error_class").value()) == "TRANSIENT");
  }
}

uint64_t numberOf(xml_node element, const char* attribute) {
  const std::optional<uint64_t> number = parseNumber(trim(element.attribute(attribute).value()));
  if (!number || *number > kNumberLimit) {
    throw Error("the reply lacks a number for {} at byte {}", attribute, element.offset_debug());
  }
  return *number;
}

void readInventory(const Reply& reply, const berth_survey& survey) {
  const xml_node system = reply.data().child("System");
  const xml_node whole = system.empty() ? reply.data().child("Inventory") : system;
  if (system.empty() && whole.child("NodeArray").empty()) {
    throw Error("the reply has no list of nodes");
  }
  const char* name = whole.attribute("mpp_host").value();
  survey.take_machine(survey.sink, *name == '\0' ? "UNKNOWN" : name, reply.protocol());
  for (const xml_node node : whole.child("NodeArray").children("Node")) {
    readNode(node, survey);
  }
  uint64_t count = 0;
  for (const xml_node group : system.children("Nodes")) {
    readGroup(group, survey, count);
  }
  for (const xml_node reservation : whole.child("ReservationArray").children("Reservation")) {
    survey.take_claim(survey.sink, numberOf(reservation, "reservation_id"), reservation.attribute("batch_id").value());
  }
}

}  // namespace berth::alps
