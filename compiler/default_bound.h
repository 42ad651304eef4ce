#pragma once

// Default ranges multiply, so a few open axes can pass a limit that the user never asked to come near.

#include <cstdint>
#include <utility>

#include "omlite/compiler/compile.h"

namespace omlite::compiler {

/// How a conversion went, best first.
enum class Fit : uint8_t {
  kFits,
  kFallsBack,  ///< An operand is too large for the AI Core.
  kTooLarge,
  kFails,  ///< For another reason.
};

Fit FitOf(const Result<CompiledModel>& compiled);
Fit FitOf(const PortingReport& report);

/// What `attempt(options)` returns, unless they have no default bound and a smaller one does better.
template <typename Attempt>
auto WithFittingBound(const CompileOptions& options, Attempt attempt) {
  auto best = attempt(options);
  if (options.onnx.default_bound) return best;
  CompileOptions smaller = options;
  for (const int64_t bound : {512, 256, 128, 64}) {
    if (FitOf(best) == Fit::kFits || FitOf(best) == Fit::kFails) break;
    smaller.onnx.default_bound = bound;
    auto next = attempt(smaller);
    if (FitOf(next) < FitOf(best)) best = std::move(next);
  }
  return best;
}

}  // namespace omlite::compiler
