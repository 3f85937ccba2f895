// Overlaps transfers with kernels on several streams. The code is in the header.
#include "7_overlap.hpp"

int main() { return example::run(overlap::compare, overlap::source); }
