#pragma once

// Plain loops that the compiler vectorizes. They give the same bits on every CPU, so they may fold constants.

#include <cstdint>

#include "omlite/backend/aicpu/kernel.h"

#ifdef __clang__
#define OMLITE_INDEPENDENT_STEPS
#else
#define OMLITE_INDEPENDENT_STEPS _Pragma("GCC ivdep")
#endif

namespace omlite::aicpu {

/// Calls `step(i)` for each i below `count`. No step may read what another writes. At -O2, GCC vectorizes
/// only loops of a known length, hence the groups.
template <int64_t kGroup = 16, typename Step>
[[gnu::always_inline]] inline void ForEachLane(int64_t count, Step step) {
  int64_t done = 0;
  for (; done + kGroup <= count; done += kGroup) {
    OMLITE_INDEPENDENT_STEPS
    for (int64_t i = 0; i < kGroup; ++i) step(done + i);
  }
  for (; done < count; ++done) step(done);
}

#ifdef __x86_64__
template <auto kLoop, typename... Arguments>
[[gnu::target("avx2,fma"), gnu::flatten]] auto WithAvx2(Arguments... arguments) {
  return kLoop(arguments...);
}

/// Few CPUs run this, so it is compiled for size.
template <auto kLoop, typename... Arguments>
[[gnu::cold, gnu::noinline, gnu::flatten]] auto WithoutAvx2(Arguments... arguments) {
  return kLoop(arguments...);
}

inline bool HasAvx2() { return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"); }
#endif

/// Calls `kLoop`, compiled for AVX2 if the CPU has it.
template <auto kLoop, typename... Arguments>
auto Vectorized(Arguments... arguments) {
#ifdef __x86_64__
  return HasAvx2() ? WithAvx2<kLoop>(arguments...) : WithoutAvx2<kLoop>(arguments...);
#else
  return kLoop(arguments...);
#endif
}

template <typename Stored, typename Wide>
void AddScaled(Wide factor, const Stored* values, int64_t count, Wide* sums) {
  ForEachLane<8>(count, [=](int64_t i) { sums[i] += factor * values[i]; });
}

template <typename Element>
Element* ElementsOf(const TensorView& tensor) {
  return reinterpret_cast<Element*>(tensor.data);
}

/// Calls `body` with a zero of the unsigned type that has 1, 2, 4 or 8 `bytes`.
template <typename Body>
auto WithBitsType(int64_t bytes, Body body) {
  if (bytes == 1) return body(uint8_t{});
  if (bytes == 2) return body(uint16_t{});
  return bytes == 4 ? body(uint32_t{}) : body(uint64_t{});
}

}  // namespace omlite::aicpu
