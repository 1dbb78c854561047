#pragma once

#include "daemons/wire/calls.hpp"
#include "daemons/wire/connection.hpp"
#include "daemons/wire/plugin_messages.hpp"

namespace berth::step {

// A keeper's way to the node's gatherer. It waits for an answer, but only briefly, and after a failure not for a while.
class GathererLink {
 public:
  explicit GathererLink(std::string socket) : path_(std::move(socket)) {}

  // With no series, and a problem, if no answer came.
  Gathered ask(const Gather& request);

 private:
  std::optional<Gathered> exchange(const std::string& frame, double deadline);

  std::string path_;
  std::optional<Transport> socket_;
  double restingUntil_ = 0;
};

}  // namespace berth::step
