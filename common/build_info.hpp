#pragma once

namespace berth {

// Berth's own VERSION-RELEASE, from META.
const char* berthVersion();

// CURRENT:REVISION:AGE, from META.
const char* berthApiVersion();

}  // namespace berth
