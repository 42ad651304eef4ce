#include "omlite/compiler/default_bound.h"

#include <algorithm>

namespace omlite::compiler {
namespace {

/// The reasons for passing the kernel builder's 32-bit sizes name that limit.
bool BlamesSize(std::string_view reason) { return reason.find("2^31") != std::string_view::npos; }

/// With --no_fallback, such a reason is an error.
Fit FitOfError(const Status& error) {
  return error.code() == Code::kLimitExceeded || BlamesSize(error.message()) ? Fit::kTooLarge : Fit::kFails;
}

}  // namespace

Fit FitOf(const Result<CompiledModel>& compiled) {
  if (!compiled) return FitOfError(compiled.status());
  return std::ranges::any_of(compiled->summary().fallbacks, BlamesSize, &CompileSummary::Fallback::reason)
             ? Fit::kFallsBack
             : Fit::kFits;
}

Fit FitOf(const PortingReport& report) {
  if (!report.status) return FitOfError(report.status);
  return std::ranges::any_of(report.nodes, BlamesSize, &PortingVerdict::reason) ? Fit::kFallsBack
                                                                                : Fit::kFits;
}

}  // namespace omlite::compiler
