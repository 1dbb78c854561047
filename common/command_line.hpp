#pragma once

#include <CLI/CLI.hpp>

namespace berth {

// An option whose value --help shows as `placeholder`.
template <typename Value>
CLI::Option* option(CLI::App& app, const char* names, const char* placeholder, Value& value, const std::string& help) {
  return app.add_option(names, value, help)->option_text(placeholder);
}

}  // namespace berth
