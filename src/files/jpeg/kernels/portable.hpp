// The files of this folder are compiled by NVRTC for a GPU, and by the host's compiler for tests.
// So they use no library, and this file holds all that differs between the two.
//
// A step of the decoder is a struct whose members are the shared memory of one workgroup. It has
//
//   name, threads                 the name of the struct, and the size of a workgroup
//   groups(file)                  how many workgroups a file needs
//   run(group, file, part)        the work of one of them
//
// `group.each(f)` calls `f(thread)` for every thread, and returns when all have finished.
// `group.any(f)` does the same, and tells whether a call returned true. There is no other way for
// threads to meet, so a host can run them in a loop.
#pragma once

#ifdef __CUDACC_RTC__
#define GASO_UNROLL _Pragma("unroll")
#else
#define GASO_UNROLL
#endif

namespace gaso::jpeg {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using i64 = long long;

#ifdef __CUDACC_RTC__
inline u32 from_big_endian(u32 word) { return __byte_perm(word, 0, 0x123); }
// The 32 bits that start `shift % 32` bits into `high`.
inline u32 bits_across(u32 high, u32 low, int shift) { return __funnelshift_l(low, high, shift); }
// Both addresses are multiples of 16.
inline void copy_16_bytes(const void* from, void* to) {
  *static_cast<uint4*>(to) = *static_cast<const uint4*>(from);
}
#else
inline u32 from_big_endian(u32 word) { return __builtin_bswap32(word); }
inline u32 bits_across(u32 high, u32 low, int shift) {
  return (static_cast<unsigned long long>(high) << 32 | low) << (shift & 31) >> 32;
}
inline void copy_16_bytes(const void* from, void* to) { __builtin_memcpy(to, from, 16); }
#endif

constexpr int lesser(int a, int b) { return a < b ? a : b; }
constexpr int greater(int a, int b) { return a > b ? a : b; }
constexpr int clamped(int value, int low, int high) { return lesser(greater(value, low), high); }
constexpr int parts_of(int count, int part) { return (count + part - 1) / part; }

}  // namespace gaso::jpeg
