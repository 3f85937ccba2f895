#include "backend/cuda/device_functions.hpp"

namespace gaso::gpu {
namespace {

// A store under `if` would draw its row's loads in after it, and they would no longer overlap.
// The minimum and maximum are spelt out because the compiler takes `a < b ? a : b` for fminf.
constexpr std::string_view preamble = R"(typedef unsigned char byte;
typedef unsigned short u16;
typedef unsigned u32;
#define DEVICE static __device__ __forceinline__
#define STORE_IF(type, instruction, ...)                                           \
  DEVICE void store_if(bool wanted, unsigned char* at, type v) {                   \
    asm volatile("{.reg .pred p; setp.ne.b32 p, %0, 0; @p st.global" instruction "}" \
                 :: "r"(int(wanted)), "l"(at), __VA_ARGS__);                       \
  }
STORE_IF(unsigned char, ".u8 [%1], %2;", "r"(int(v)))
STORE_IF(unsigned short, ".u16 [%1], %2;", "h"(v))
STORE_IF(unsigned, ".u32 [%1], %2;", "r"(v))
STORE_IF(uint2, ".v2.u32 [%1], {%2, %3};", "r"(v.x), "r"(v.y))
STORE_IF(uint4, ".v4.u32 [%1], {%2, %3, %4, %5};", "r"(v.x), "r"(v.y), "r"(v.z), "r"(v.w))
DEVICE float lesser(float a, float b) {
  asm("{.reg .pred p; setp.lt.f32 p, %0, %1; selp.f32 %0, %0, %1, p;}" : "+f"(a) : "f"(b));
  return a;
}
DEVICE float greater(float a, float b) {
  asm("{.reg .pred p; setp.gt.f32 p, %0, %1; selp.f32 %0, %0, %1, p;}" : "+f"(a) : "f"(b));
  return a;
}
DEVICE float half_to_float(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
DEVICE float upper_half_to_float(u32 bits) {
  float value;
  asm("{.reg .f16 low, high; mov.b32 {low, high}, %1; cvt.f32.f16 %0, high;}" : "=f"(value) : "r"(bits));
  return value;
}
DEVICE float4 blended_texel(const void* texture, float u, float v) {
  float4 texel;
  asm("tex.2d.v4.f32.f32 {%0, %1, %2, %3}, [%4, {%5, %6}];"
      : "=f"(texel.x), "=f"(texel.y), "=f"(texel.z), "=f"(texel.w) : "l"(texture), "f"(u), "f"(v));
  return texel;
}
DEVICE int float_to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
DEVICE int pack_bytes(float a, float b, int rest) {
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(rest) : "r"(__float2int_rz(b)), "r"(__float2int_rz(a)));
  return rest;
}
#define OF_TWO(name, to, a, b) asm(name " %0, %1, %2;" : "=r"(to) : "r"(a), "r"(b))
#define OF_THREE(name, to, a, b, c) asm(name " %0, %1, %2, %3;" : "=r"(to) : "r"(a), "r"(b), "r"(c))
#define MIN(to, a, b) OF_TWO("min.s32", to, a, b)
#define MAX(to, a, b) OF_TWO("max.s32", to, a, b)
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ >= 12
#define MIN_PAIR(to, a, b) OF_TWO("min.u16x2", to, a, b)
#define MAX_PAIR(to, a, b) OF_TWO("max.u16x2", to, a, b)
#else
#define MIN_PAIR(to, a, b) to = __vminu2(a, b)
#define MAX_PAIR(to, a, b) to = __vmaxu2(a, b)
#endif
#define PERMUTE(to, a, b, picks) OF_THREE("prmt.b32", to, a, b, picks & 0x7777)
#define DOT_BYTES(to, a, b, sum) OF_THREE("dp4a.u32.s32", to, a, b, sum)
#define DOT_PAIR0(to, a, b, sum) OF_THREE("dp2a.lo.s32.u32", to, a, b, sum)
#define DOT_PAIR1(to, a, b, sum) OF_THREE("dp2a.hi.s32.u32", to, a, b, sum)
#define DOT_PAIR2(to, a, b, sum) OF_THREE("dp2a.lo.u32.u32", to, a, b, sum)
#define DOT_PAIR3(to, a, b, sum) OF_THREE("dp2a.hi.u32.u32", to, a, b, sum)
#define ESTIMATE(name, instruction)                           \
  DEVICE float name(float a) {                                \
    asm(instruction ".approx.ftz.f32 %0, %0;" : "+f"(a));     \
    return a;                                                 \
  }
ESTIMATE(estimate0, "ex2")
ESTIMATE(estimate1, "lg2")
ESTIMATE(estimate2, "sin")
ESTIMATE(estimate3, "cos")
ESTIMATE(estimate4, "rcp")
ESTIMATE(estimate5, "sqrt")
ESTIMATE(estimate6, "rsqrt")
// Correctly rounded, for positive numbers far from the ends of the floats.
DEVICE float reciprocal(float a) {
  const float guess = estimate4(a);
  return __fmaf_rn(guess, -__fmaf_rn(a, guess, -1), guess);
}
DEVICE float root(float a) {
  const float inverse = estimate6(a), guess = a * inverse;
  return __fmaf_rn(__fmaf_rn(-guess, guess, a), inverse * 0.5f, guess);
}
#define TERM(a, b) "fma.rn.f32 %0, %" #a ", %" #b ", %0;"
#define ADD_PRODUCTS(sum, a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p)                         \
  asm(TERM(1, 2) TERM(3, 4) TERM(5, 6) TERM(7, 8) TERM(9, 10) TERM(11, 12) TERM(13, 14) TERM(15, 16) \
      : "+f"(sum) : "f"(a), "f"(b), "f"(c), "f"(d), "f"(e), "f"(f), "f"(g), "f"(h),               \
                    "f"(i), "f"(j), "f"(k), "f"(l), "f"(m), "f"(n), "f"(o), "f"(p))
// The compiler would multiply in 64 bits, and makes three instructions of a mad.wide.
DEVICE byte* in_row(byte* at, int row, int stride) {
  asm("{.reg .s32 low, high; mov.b64 {low, high}, %0; mad.lo.cc.s32 low, %1, %2, low;"
      "madc.hi.s32 high, %1, %2, high; mov.b64 %0, {low, high};}" : "+l"(at) : "r"(row), "r"(stride));
  return at;
}
// The compiler would multiply again for each address.
DEVICE byte* in_frame(byte* at, int frame, long long stride) {
  asm("{.reg .u32 low, high; mov.b64 {low, high}, %0; mad.lo.cc.u32 low, %1, %2, low;"
      "madc.hi.u32 high, %1, %2, high; mad.lo.u32 high, %1, %3, high; mov.b64 %0, {low, high};}"
      : "+l"(at) : "r"(frame), "r"(u32(stride)), "r"(u32(stride >> 32)));
  return at;
}
DEVICE void prefetch(const byte* at) { asm volatile("prefetch.global.L2 [%0];" :: "l"(at)); }

// The `count` threads of a warp that work side by side on one row. This one is number `rank`.
struct Team { int rank, count; u32 lanes; byte* staging; };
DEVICE Team team_of(int rank, int count, int thread, byte* staging, int bytes) {
  return {rank, count, 0xffffffffu >> (32 - count) << ((thread - rank) & 31), staging + (thread - rank) * bytes};
}
// Each thread has N pieces for `at`. Together they store them as Wide ones, a gapless run at a time.
template <class Wide, class Piece, int N>
DEVICE void store_together(bool wanted, byte* at, const Team& team, const Piece (&pieces)[N]) {
  const int turns = N * sizeof(Piece) / sizeof(Wide);
  at -= team.rank * int(N * sizeof(Piece));
  #pragma unroll
  for (int i = 0; i < N; ++i) ((Piece*)team.staging)[team.rank * N + i] = pieces[i];
  __syncwarp(team.lanes);
  #pragma unroll
  for (int i = 0; i < turns; ++i) {
    const int place = team.rank + i * team.count;
    store_if(wanted, at + place * int(sizeof(Wide)), ((Wide*)team.staging)[place]);
  }
  __syncwarp(team.lanes);
}
// Likewise at any address: as aligned words, and the four bytes that those leave at the ends.
template <class Piece, int N>
DEVICE void store_unaligned(bool wanted, byte* at, const Team& team, const Piece (&pieces)[N]) {
  const int turns = N * sizeof(Piece) / 4, last = turns * team.count - 1;
  at -= team.rank * turns * 4;
  const int head = -int((unsigned long long)at) & 3;
  const u32* words = (u32*)team.staging;
  #pragma unroll
  for (int i = 0; i < N; ++i) ((Piece*)team.staging)[team.rank * N + i] = pieces[i];
  __syncwarp(team.lanes);
  #pragma unroll
  for (int i = 0; i < turns; ++i) {
    const int place = team.rank + i * team.count;
    const bool more = i < turns - 1 || place < last;
    store_if(wanted && more, at + head + 4 * place, __funnelshift_r(words[place], words[place + more], 8 * head));
  }
  #pragma unroll 1
  for (int i = team.rank; i < 4; i += team.count) {
    const int place = i < head ? i : 4 * last + i;
    store_if(wanted, at + place, team.staging[place]);
  }
  __syncwarp(team.lanes);
}
)";

}  // namespace

std::string_view device_functions() { return preamble; }

}  // namespace gaso::gpu
