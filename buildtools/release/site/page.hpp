#pragma once

#include "buildtools/release/site/catalogue.hpp"

namespace berth::release {

// One HTML file that loads nothing else.
std::string downloadPage(const Catalogue& catalogue);

}  // namespace berth::release
