#pragma once

#include <string>

#include "buildtools/patch/format/manifest.hpp"

// patchinstall's dealings with its user.
namespace berth::patch {

// A reader that has gone away must not stop a transaction.
void say(const std::string& text);

// Waits for a line, or the end of the input.
std::string readLine();
// Throws if there is no terminal.
bool ask(const std::string& question);

std::string settingsText(const Fix& fix);

}  // namespace berth::patch
