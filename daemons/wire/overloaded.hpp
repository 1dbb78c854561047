#pragma once

namespace berth {

// One visitor for std::visit, out of several lambdas.
template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};

}  // namespace berth
