#pragma once

#include "common/process.hpp"

namespace berth::profiles {

int sh5util(const Arguments& arguments);
int report(const Arguments& arguments);

}  // namespace berth::profiles
