// From the rows that a band reads to its points, and from the points' sums to its rows. NVRTC
// compiles this text too, so that a GPU rounds as the host does.
#ifdef __CUDACC_RTC__
#define GASO_PORTABLE __device__
#else
#pragma once
#define GASO_PORTABLE
#endif

namespace gaso::network {

template <int band_rows>
GASO_PORTABLE inline void rows_to_points(const float* d, float* points) {
  if constexpr (band_rows == 1) {
    points[0] = d[0];
  } else if constexpr (band_rows == 2) {
    points[0] = d[0] - d[2];
    points[1] = d[1] + d[2];
    points[2] = d[2] - d[1];
    points[3] = d[1] - d[3];
  } else {
    const float even = d[4] - d[2];
    const float odd = 2 * (d[3] - d[1]);
    const float far_even = d[4] - 4 * d[2];
    const float far_odd = d[3] - 4 * d[1];
    points[0] = 4 * (d[0] - d[2]) + even;
    points[1] = far_even + far_odd;
    points[2] = far_even - far_odd;
    points[3] = even + odd;
    points[4] = even - odd;
    points[5] = d[5] - d[3] - 2 * odd;
  }
}

template <int band_rows>
GASO_PORTABLE inline void sums_to_rows(const float* s, float* rows) {
  if constexpr (band_rows == 1) {
    rows[0] = s[0];
  } else if constexpr (band_rows == 2) {
    rows[0] = s[0] + s[1] + s[2];
    rows[1] = s[1] - s[2] - s[3];
  } else {
    rows[0] = s[0] + (s[1] + s[2]) + (s[3] + s[4]);
    rows[1] = (s[1] - s[2]) + 2 * (s[3] - s[4]);
    rows[2] = (s[1] + s[2]) + 4 * (s[3] + s[4]);
    rows[3] = (s[1] - s[2]) + 8 * (s[3] - s[4]) + s[5];
  }
}

}  // namespace gaso::network
