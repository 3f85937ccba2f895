// The few vector operations that networks need on the host, for each kind of processor.
#pragma once

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include <cmath>
#include <cstdint>

namespace gaso::tasks {

// All give the same bits.
enum class Vectors : std::uint8_t { portable, avx2, avx512 };

inline Vectors widest_vectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl"))
    return Vectors::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return Vectors::avx2;
#endif
  return Vectors::portable;
}

// Vectors go by reference, since their registers are not those of the build's own calls.
struct Portable {
  static constexpr int lanes = 4;
  using Vector = float __attribute__((vector_size(16)));
  using Integers = int __attribute__((vector_size(16)));
  using Words = unsigned __attribute__((vector_size(16)));

  static void spread(Vector& result, float value) { result = value - Vector{}; }
  static void fused(Vector& result, const Vector& a, const Vector& b, const Vector& c) {
    for (int lane = 0; lane < lanes; ++lane) result[lane] = std::fma(a[lane], b[lane], c[lane]);
  }
  static void round_to_halves(Vector& values) {
    for (int lane = 0; lane < lanes; ++lane) values[lane] = static_cast<_Float16>(values[lane]);
  }
  static void to_halves(const float* from, _Float16* to) {
    for (int lane = 0; lane < lanes; ++lane) to[lane] = static_cast<_Float16>(from[lane]);
  }
  template <class Body>
  [[gnu::flatten]] static void run(const Body& body) {
    body(Portable{});
  }
};

#ifdef __x86_64__
struct Avx2 {
  static constexpr int lanes = 8;
  using Vector = float __attribute__((vector_size(32)));
  using Integers = int __attribute__((vector_size(32)));
  using Words = unsigned __attribute__((vector_size(32)));

  [[gnu::target("avx2,fma,f16c")]] static void spread(Vector& result, float value) {
    result = _mm256_set1_ps(value);
  }
  [[gnu::target("avx2,fma,f16c")]] static void fused(Vector& result, const Vector& a,
                                                     const Vector& b, const Vector& c) {
    result = _mm256_fmadd_ps(a, b, c);
  }
  [[gnu::target("avx2,fma,f16c")]] static void round_to_halves(Vector& values) {
    values = _mm256_cvtph_ps(_mm256_cvtps_ph(values, 0));
  }
  [[gnu::target("avx2,fma,f16c")]] static void to_halves(const float* from, _Float16* to) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm256_cvtps_ph(_mm256_loadu_ps(from), 0));
  }
  template <class Body>
  [[gnu::target("avx2,fma,f16c"), gnu::flatten]] static void run(const Body& body) {
    body(Avx2{});
  }
};

struct Avx512 {
  static constexpr int lanes = 16;
  using Vector = float __attribute__((vector_size(64)));
  using Integers = int __attribute__((vector_size(64)));
  using Words = unsigned __attribute__((vector_size(64)));

  [[gnu::target("avx512f")]] static void spread(Vector& result, float value) {
    result = _mm512_set1_ps(value);
  }
  [[gnu::target("avx512f")]] static void fused(Vector& result, const Vector& a, const Vector& b,
                                               const Vector& c) {
    result = _mm512_fmadd_ps(a, b, c);
  }
  [[gnu::target("avx512f")]] static void round_to_halves(Vector& values) {
    values = _mm512_maskz_cvtph_ps(0xFFFF, _mm512_maskz_cvtps_ph(0xFFFF, values, 0));
  }
  [[gnu::target("avx512f")]] static void to_halves(const float* from, _Float16* to) {
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to),
                        _mm512_maskz_cvtps_ph(0xFFFF, _mm512_loadu_ps(from), 0));
  }
  template <class Body>
  [[gnu::target("avx512f,avx512vl,fma,f16c"), gnu::flatten]] static void run(const Body& body) {
    body(Avx512{});
  }
};
#endif

inline constexpr int most_lanes = 16;

// Calls `body` with one of the types above, compiled for its instructions.
template <class Body>
void with_vectors([[maybe_unused]] Vectors vectors, const Body& body) {
#ifdef __x86_64__
  if (vectors == Vectors::avx512) return Avx512::run(body);
  if (vectors == Vectors::avx2) return Avx2::run(body);
#endif
  Portable::run(body);
}

}  // namespace gaso::tasks
