// inventory/alps: the requests to apbasil.
#include <map>
#include <span>
#include <sstream>

#include "common/process.hpp"
#include "common/text.hpp"
#include "daemons/plugins/alps/basil.hpp"
#include "daemons/plugins/boundary.hpp"

namespace berth::alps {
namespace {

class Request {
 public:
  Request(const char* protocol, const char* method) {
    document_.append_child("BasilRequest").append_attribute("protocol") = protocol;
    root().append_attribute("method") = method;
  }

  [[nodiscard]] pugi::xml_node root() const { return document_.document_element(); }

  // apbasil may exit with any status beside a reply, which then says more.
  [[nodiscard]] std::string send(const char* client) const {
    std::ostringstream text;
    document_.save(text);
    // It stays in this process's group, and so is killed with it.
    Outcome outcome = capture({.arguments = {client}, .needsTerminal = true}, text.str());
    if (outcome.output.empty() || (outcome.status != 0 && !outcome.output.contains("FAILURE"))) {
      const std::vector<std::string> lines = split(outcome.errors, '\n');
      throw Error("{} has ended with status {}{}", client, outcome.status,
                  lines.empty() ? ", and no whole reply" : ": " + lines.back());
    }
    return std::move(outcome.output);
  }

 private:
  pugi::xml_document document_;
};

// In the newest protocol that ALPS takes.
void survey(const char* client, const berth_survey* survey) {
  std::string firstRefusal;
  for (const char* protocol : {"1.4", "1.3", "1.2", "1.1", "1.0"}) {
    const Request request(protocol, "QUERY");
    request.root().append_attribute("type") = "INVENTORY";
    try {
      readInventory(Reply(request.send(client)), *survey);
      return;
    } catch (const Failure& failure) {
      if (failure.isTransient) {
        throw;
      }
      firstRefusal = firstRefusal.empty() ? failure.what() : firstRefusal;
    }
  }
  throw Error("{}", firstRefusal);
}

std::string segmentsIn(uint64_t bits) {
  std::vector<std::string> numbers;
  for (; bits != 0; bits &= bits - 1) {
    numbers.push_back(std::to_string(std::countr_zero(bits)));
  }
  return join(numbers, ",");
}

void reserve(berth_claim* claim) {
  std::map<std::pair<uint64_t, uint64_t>, std::vector<std::string>> alike;
  for (const berth_place& place : std::span(claim->places, claim->place_count)) {
    alike[{place.cpus, place.segments}].push_back(std::to_string(place.node));
  }
  const Request request(claim->protocol, "RESERVE");
  pugi::xml_node all = request.root().append_child("ReserveParamArray");
  all.append_attribute("user_name") = claim->user;
  all.append_attribute("batch_id") = claim->job;
  for (const auto& [shape, nodes] : alike) {
    const auto [cpus, segments] = shape;
    pugi::xml_node part = all.append_child("ReserveParam");
    part.append_attribute("architecture") = "XT";
    part.append_attribute("width") = cpus * nodes.size();
    part.append_attribute("depth") = 1;
    part.append_attribute("nppn") = cpus;
    if (segments != 0) {
      part.append_attribute("segments") = segmentsIn(segments).c_str();
    }
    part.append_child("NodeParamArray").append_child("NodeParam").text() = join(nodes, ",").c_str();
  }
  claim->id = numberOf(Reply(request.send(claim->client)).data().child("Reserved"), "reservation_id");
}

// Returns how many applications still run in the reservation.
uint64_t ask(const char* method, const berth_claim& claim) {
  const Request request(claim.protocol, method);
  request.root().append_attribute("reservation_id") = claim.id;
  if (claim.session != 0) {
    request.root().append_attribute(std::string_view(claim.protocol) == "1.0" ? "admin_cookie" : "pagg_id") =
        claim.session;
  }
  return Reply(request.send(claim.client)).data().child("Released").attribute("claims").as_ullong();
}

void confirm(berth_claim* claim) { ask("CONFIRM", *claim); }

void release(berth_claim* claim) {
  try {
    if (const uint64_t claims = ask("RELEASE", *claim); claims > 0) {
      throw Failure(fmt::format("reservation {} still has {} claims", claim->id, claims), true);
    }
  } catch (const Failure& failure) {
    if (!std::string_view(failure.what()).contains("No entry for resId")) {
      throw;
    }
  }
}

template <auto Function>
void notingTransience(berth_claim* claim) {
  try {
    Function(claim);
  } catch (const Failure& failure) {
    claim->is_transient = failure.isTransient ? 1 : 0;
    throw;
  }
}

}  // namespace
}  // namespace berth::alps

using berth::plugins::exported;

const struct berth_plugin berth_plugin = {.api = BERTH_API_CURRENT,
                                          .read_inventory = exported<berth::alps::survey>,
                                          .reserve = exported<berth::alps::notingTransience<berth::alps::reserve>>,
                                          .confirm = exported<berth::alps::notingTransience<berth::alps::confirm>>,
                                          .release = exported<berth::alps::notingTransience<berth::alps::release>>};
