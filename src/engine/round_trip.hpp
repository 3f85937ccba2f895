// An upload, a run and a download that overlap.
//
//   upload     [0][1][2][3]
//   run           [0][1][2][3]
//   download         [0][1][2][3]
#pragma once

#include <functional>

#include "engine/pace.hpp"
#include "engine/pieces.hpp"

namespace gaso::engine {

using MovePiece = std::function<void(const Piece& piece, bool is_upload)>;

// One thread calls `compute`, and all move pieces. One thread alone is enough.
void make_round_trip(std::vector<Piece> uploads, const std::function<void(Pace&)>& compute,
                     std::vector<Piece> downloads, const MovePiece& move);

}  // namespace gaso::engine
