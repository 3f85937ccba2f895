#pragma once

#include "pictures/tiff_page.hpp"

namespace gaso::pictures {

// For the first page, which is `page`. Throws if the file is cut off, whichever part is read later.
std::unique_ptr<RowReader> tiff_rows(const FileBytes& file, const TiffPage& page,
                                     InParallel in_parallel);

}  // namespace gaso::pictures
