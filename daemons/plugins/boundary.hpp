#pragma once

#include <berth/plugin.h>

#include <exception>
#include <string>

namespace berth::plugins {

// Makes a function that throws into one of the C interface, which returns its message.
template <auto Function, typename... Arguments>
const char* exported(Arguments... arguments) noexcept {
  static std::string message;
  try {
    Function(arguments...);
    return nullptr;
  } catch (const std::exception& error) {
    message = error.what();
    return message.c_str();
  }
}

}  // namespace berth::plugins
