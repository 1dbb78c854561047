#pragma once

#include "daemons/commands/client.hpp"
#include "daemons/commands/show/report.hpp"

namespace berth::commands {

// What sacctmgr is asked about.
struct PartyChoice {
  std::optional<PartyKind> kind;  // nothing for associations
  Words names;
  Words accounts;
  std::string format;
  bool withAssociations = false;
};

Parties fetchParties(Client& client);
// Those of that kind which it names. A user need not be defined.
std::vector<Party> chosenAmong(const Parties& parties, PartyKind kind, const PartyChoice& choice);
void listParties(const PartyChoice& choice, Report& report);

}  // namespace berth::commands
