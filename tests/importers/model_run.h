#pragma once

#include "omlite/compiler/compile.h"

namespace omlite::test {

/// The outputs of one run of `compiled` in a fresh session, each with its real shape.
Result<ops::Tensors> RunCompiled(const CompiledModel& compiled, const ops::Tensors& inputs);

/// Compiles and runs an ONNX file.
Result<ops::Tensors> RunOnnx(const std::vector<std::byte>& file, const ops::Tensors& inputs,
                             const ImportOptions& options = {});

}  // namespace omlite::test
