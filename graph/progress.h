#pragma once

#include <cstdint>
#include <string_view>

namespace omlite {

/// Told how a conversion advances, on the converting thread.
class ProgressListener {
 public:
  virtual ~ProgressListener() = default;
  /// `stage` is "reading", "importing", "optimizing", "calibrating" or "lowering", and may come again; `done`
  /// runs from 0 to `total` within it.
  virtual void Report(std::string_view stage, int64_t done, int64_t total) = 0;
};

}  // namespace omlite
