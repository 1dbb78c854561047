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
// After an install that left them out. Says nothing if the fix has none.
void sayUnmadeSettings(const Fix& fix);

}  // namespace berth::patch
