#pragma once

// NumPy's arrays as tensors. Everything here needs the GIL.

#include <cstddef>
#include <span>
#include <string_view>

#include "omlite/base/tensor.h"
#include "omlite/python/native/binding.h"

namespace omlite::python {

/// An array whose elements lie as omlite has them. The spans are valid while `object` is unchanged.
struct Array {
  nb::object object;
  std::span<const int64_t> shape;
  std::span<std::byte> bytes;
};

/// Before all else.
void ImportNumpy();

nb::object DtypeOf(DataType type);
/// `value` itself if it is dense and aligned, or else a copy. An array must have `type`; lists and numbers
/// are converted within their kind. Errors name `input`.
Array ArrayForInput(nb::handle value, DataType type, std::string_view input);
/// Its elements are not set.
Array NewArray(DataType type, std::span<const int64_t> shape);
/// A filled NewArray() as Python must see it.
nb::object Finished(const Array& array, DataType type);
/// A copy of anything that NumPy can make an array of, in its own type.
Tensor TensorOf(nb::handle value);

}  // namespace omlite::python
