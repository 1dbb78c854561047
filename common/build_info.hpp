#pragma once

namespace berth {

// Berth's own VERSION-RELEASE, from META.
const char* berthVersion();

// CURRENT:REVISION:AGE, from META.
const char* berthApiVersion();

// What --version adds: a line for each source patch that the site has applied, each after a newline.
const char* berthSitePatches();

// The folder of berth.conf: absolute, or else from the top of the install.
const char* berthConfigFolder();

}  // namespace berth
