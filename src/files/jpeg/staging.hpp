// The host's work on a scan: it takes out stuffing and markers, and cuts the rest into shares.
#pragma once

#include <string_view>

#include "jpeg/header.hpp"

namespace gaso::jpeg {

// The room that `stage_scan` may fill.
int most_shares(const Scan& scan);
int most_words(const Scan& scan);

// Returns the number of shares, without the one that marks the end. Returns 0 unless the markers
// are just the restarts that the header announces, in order, and then the end of the picture.
int stage_scan(const Scan& scan, std::string_view file, Share* shares, u32* words);

}  // namespace gaso::jpeg
