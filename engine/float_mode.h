#pragma once

#include <cfenv>
#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace omlite::engine {

/// While it lives, the thread rounds to nearest with all traps off, whatever its owner had set. The owner's
/// mode and exception flags come back at its end.
class FloatMode {
 public:
  FloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
    Write(false);
  }
  FloatMode(const FloatMode&) = delete;
  FloatMode& operator=(const FloatMode&) = delete;
  ~FloatMode() { std::fesetenv(&saved_); }

  /// Whether denormal operands and results count as zero: the rule for products, so that they cost no time.
  void FlushDenormals(bool flush) {
    if (flush != flushing_) Write(flush);
  }

 private:
  void Write(bool flush) {
    flushing_ = flush;
#if defined(__x86_64__)
    constexpr unsigned kTrapsOff = 0x1F80;
    constexpr unsigned kFlushResultsAndOperands = 0x8040;
    _mm_setcsr(flush ? kTrapsOff | kFlushResultsAndOperands : kTrapsOff);
#elif defined(__aarch64__)
    const uint64_t control = flush ? uint64_t{1} << 24 : 0;
    asm volatile("msr fpcr, %0" : : "r"(control) : "memory");
#endif
  }

  std::fenv_t saved_;
  bool flushing_ = false;
};

}  // namespace omlite::engine
