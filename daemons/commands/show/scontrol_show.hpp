#pragma once

#include "daemons/commands/client.hpp"
#include "daemons/host/json_list.hpp"

namespace berth::commands {

// Prints records as scontrol does, in lines of Key=Value.
class RecordPrinter {
 public:
  using Record = std::vector<Facts>;  // by line; an empty one is left out

  Flags flags();
  void add(const Record& record);
  // With the text for when there was no record.
  void finish(std::string_view none = "");
  [[nodiscard]] bool isJson() const { return json_.isWanted(); }

 private:
  JsonList json_;
  bool isOneLine_ = false;
  bool isEmpty_ = true;
};

// Each takes a name or a list of them, or nothing for all.
void showJobs(Client& client, const std::string& which, RecordPrinter& out);
void showNodes(Client& client, const std::string& which, RecordPrinter& out);
void showPartitions(Client& client, const std::string& which, RecordPrinter& out);
void showReservations(Client& client, const std::string& which, RecordPrinter& out);
void showLicenses(Client& client, const std::string& which, RecordPrinter& out);
void showConfig(Client& client, RecordPrinter& out);

}  // namespace berth::commands
