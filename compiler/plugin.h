#pragma once

// Operator plug-ins: shared libraries that add ONNX operators at conversion. The offline model holds their
// tile programs, so it runs without them.

#include <string>
#include <vector>

#include "omlite/base/result.h"
#include "omlite/importers/onnx.h"

namespace omlite {

/// A plug-in shares C++ types with the compiler, so both must come from one version of omlite. This changes
/// with those types.
inline constexpr int kPluginInterface = 2;

/// Loads the library at `path`, which runs its code, and returns its operators for
/// ImportOptions::custom_operators. It stays loaded. Fails with kIo or kInvalidArgument.
Result<std::vector<CustomOperator>> LoadPlugin(const std::string& path);

}  // namespace omlite

/// Once in each plug-in, outside any namespace: `OMLITE_PLUGIN({"com.example", "Swirl", MakeSwirl})`.
#define OMLITE_PLUGIN(...)                                                   \
  extern "C" [[gnu::visibility("default")]] int omlite_plugin_operators(     \
      int interface, std::vector<::omlite::CustomOperator>* operators) {     \
    if (interface == ::omlite::kPluginInterface) *operators = {__VA_ARGS__}; \
    return ::omlite::kPluginInterface;                                       \
  }
