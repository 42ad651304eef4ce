#pragma once

// NumPy's .npy format.

#include <string>
#include <string_view>

#include "omlite/base/result.h"
#include "omlite/base/tensor.h"

namespace omlite::tools {

bool IsNpy(std::string_view bytes);
/// Versions 1 to 3, in either byte order and in C or Fortran order.
Result<Tensor> ParseNpy(std::string_view bytes);
/// Fails for a type that NumPy lacks, such as bf16.
Result<std::string> SerializeNpy(const Tensor& tensor);

}  // namespace omlite::tools
