#pragma once

#include <berth/plugin.h>

#include "common/file.hpp"

namespace berth::plugins {

// For the rest of the process. Throws unless it has an interface that this Berth knows, and the functions of its kind.
const struct berth_plugin& load(const fs::path& file);

// Throws a plugin's message, if it has returned one.
void require(const char* problem);

}  // namespace berth::plugins
