// What the host's operations share. Each is in a file of its own.
#pragma once

#include <bit>

#include "tasks/host.hpp"

namespace gaso::tasks {

// One part of a task, in every frame.
struct Job {
  Part part;
  Plane source;
  Plane result;
  Plane scratch;  // One row.
  int frames = 1;
  ForEach spread = one_by_one;

  // Calls `body(frame, index)` for each index below `count`, side by side.
  template <class Body>
  void for_each(std::int64_t count, const Body& body) const {
    const auto split = [&](std::int64_t at) { body(static_cast<int>(at / count), at % count); };
    spread(count * frames, std::cref(split));  // A std::function holds a reference in place.
  }
};

void run(const Count& count, const Job& job);
void run(const Curve& curve, const Job& job);
void run(Stats stats, const Job& job);
void run(Integral integral, const Job& job);
void run(Hysteresis hysteresis, const Job& job);
void run(const Scatter& scatter, const Job& job);
void run(Median median, const Job& job);

std::int64_t scratch_bytes(Stats stats, const Part& part);
std::int64_t scratch_bytes(Hysteresis hysteresis, const Part& part);
template <class Other>
std::int64_t scratch_bytes(const Other& /*operation*/, const Part& /*part*/) {
  return 0;
}

template <class T>
T* row_of(const Plane& plane, std::int64_t y, int frame) {
  return reinterpret_cast<T*>(plane.row(static_cast<int>(y), frame));
}

// An f16 whose conversion can be vectorised, as that of _Float16 cannot.
struct Half {
  std::uint16_t bits = 0;

  operator float() const {
    const std::uint32_t rest = (bits & 0x7FFFU) << 13;
    const auto finite = std::bit_cast<std::uint32_t>(std::bit_cast<float>(rest) * 0x1p112F);
    const std::uint32_t beyond = rest >= 0x7C00U << 13 ? 0x7F800000 : 0;
    return std::bit_cast<float>(finite | beyond | (bits & 0x8000U) << 16);
  }
};

// Calls `body` with a zero of the C++ type that holds such samples.
template <class Body>
void with_sample_type(SampleType type, const Body& body) {
  if (type == SampleType::u8) return body(std::uint8_t{});
  if (type == SampleType::u16) return body(std::uint16_t{});
  return type == SampleType::f16 ? body(Half{}) : body(float{});
}

// Calls `body` with the count as a constant.
template <class Body>
void with_channels(int count, const Body& body) {
  if (count == 1) return body(std::integral_constant<int, 1>{});
  if (count == 2) return body(std::integral_constant<int, 2>{});
  if (count == 3) return body(std::integral_constant<int, 3>{});
  return body(std::integral_constant<int, 4>{});
}

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2(const Body& body) {
  body();
}

template <class Body>
[[gnu::target("avx512bw,avx512dq,avx512vl"), gnu::flatten]] void with_avx512(const Body& body) {
  body();
}
#endif

// Calls `body`, compiled for wider vectors than the build's if this processor has them.
template <class Body>
void vectorised(const Body& body) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512bw")) return with_avx512(body);
  if (__builtin_cpu_supports("avx2")) return with_avx2(body);
#endif
  body();
}

}  // namespace gaso::tasks
