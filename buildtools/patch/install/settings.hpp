#pragma once

#include "buildtools/patch/tree/transaction.hpp"

// Edits to files of Key=Value lines. Keys match in any letter case, and every other byte of the file stays.
namespace berth::patch {

// Replaces the last line that sets the key, or adds one. Nothing if it has that value already.
std::optional<LineEdit> makeSetting(std::string& text, const Setting& setting);

// Returns false, and does nothing, if the line has been edited since.
bool undoSetting(std::string& text, const LineEdit& edit);

}  // namespace berth::patch
