#pragma once

namespace berth {

// Call it often. Once the heap is large, it asks the kernel for huge pages for what is added, since a walk through
// millions of jobs otherwise spends a fifth of its time on page tables.
void preferHugePages();

}  // namespace berth
