#pragma once

// Tensors in ONNX's .pb form. Types narrower than a byte are packed in the file and unpacked in a Tensor.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "omlite/base/result.h"
#include "omlite/base/tensor.h"

namespace omlite {

Result<Tensor> ParseTensorProto(std::span<const std::byte> bytes);
/// Errors name the file.
Result<Tensor> ReadTensorProto(const std::string& path);

/// The bytes of a .pb file. Fails past Protobuf's limit of 2 GB.
Result<std::string> SerializeTensorProto(const Tensor& tensor, std::string_view name = {});

}  // namespace omlite
