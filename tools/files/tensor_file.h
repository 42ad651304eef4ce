#pragma once

// Tensors in .npy, .pb and .bin files, told apart by their extensions. Errors name the file.

#include <string>
#include <string_view>

#include "omlite/base/result.h"
#include "omlite/base/tensor.h"

namespace omlite::tools {

/// Whether it is a .bin file: little-endian elements in row-major order, with no type or shape.
bool IsRawFile(std::string_view path);

/// A .bin file gives a vector of u8. A file with another extension may be a .npy file.
Result<Tensor> ReadTensorFile(const std::string& path);
/// Only a .pb file keeps `name`.
Status WriteTensorFile(const std::string& path, const Tensor& tensor, std::string_view name = {});

/// A tensor of `type` with a copy of `bytes`, which has its size.
Tensor CopyToTensor(TensorType type, std::span<const std::byte> bytes);

}  // namespace omlite::tools
