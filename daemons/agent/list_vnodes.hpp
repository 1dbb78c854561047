#pragma once

#include "common/process.hpp"

namespace berth::agent {

// berth inventory
int listVnodes(const Arguments& arguments);

}  // namespace berth::agent
