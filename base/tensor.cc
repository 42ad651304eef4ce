#include "omlite/base/tensor.h"

#include <cstdlib>
#include <cstring>
#include <new>

#include "omlite/base/error.h"

namespace omlite {

std::string ToString(std::span<const int64_t> values) {
  std::string text = "[";
  for (const int64_t value : values) {
    if (text.size() > 1) text += ',';
    text += std::to_string(value);
  }
  return text + ']';
}

std::string ToString(const TensorType& type) { return Name(type.dtype) + ToString(type.shape); }

Status Validate(const TensorType& type) {
  if (CheckedBytes(type.dtype, type.shape)) return Ok();
  if (SizeOf(type.dtype) == 0) return Error(Code::kInvalidModel, "a tensor has no element type");
  if (type.shape.size() > kMaxRank) {
    return Error(Code::kLimitExceeded, "a tensor has rank {}; the limit is {}", type.rank(), kMaxRank);
  }
  if (std::ranges::any_of(type.shape, [](int64_t size) { return size < 0; })) {
    return Error(Code::kInvalidModel, "{} has a negative dimension", ToString(type));
  }
  return Error(Code::kLimitExceeded, "{} is larger than the limit of {} bytes", ToString(type), kMaxBytes);
}

Tensor::Tensor(TensorType type) : type_(std::move(type)) {
  OMLITE_ASSERT(CheckedBytes(type_.dtype, type_.shape).has_value());
  auto* data = static_cast<std::byte*>(std::calloc(std::max<int64_t>(type_.bytes(), 1), 1));
  if (data == nullptr) throw std::bad_alloc();
  data_.reset(data, [](std::byte* owned) { std::free(owned); });
}

Tensor::Tensor(TensorType type, std::shared_ptr<std::byte> data)
    : type_(std::move(type)), data_(std::move(data)) {}

Tensor Tensor::Reshaped(Shape shape) const {
  OMLITE_ASSERT(Product(shape) == type_.count());
  return {{dtype(), std::move(shape)}, data_};
}

bool Tensor::operator==(const Tensor& other) const {
  if (type_ != other.type_) return false;
  return data_ == other.data_ || bytes().empty() ||
         std::memcmp(data_.get(), other.data_.get(), bytes().size()) == 0;
}

}  // namespace omlite
