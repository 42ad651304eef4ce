#pragma once

#include <ctime>

namespace omlite::tools {

class Stopwatch {
 public:
  /// Since it was made.
  double milliseconds() const { return Now() - start_; }

 private:
  static double Now() {
    timespec now = {};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (static_cast<double>(now.tv_sec) * 1e3) + (static_cast<double>(now.tv_nsec) / 1e6);
  }

  double start_ = Now();
};

}  // namespace omlite::tools
